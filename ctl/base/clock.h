// SPDX-License-Identifier: GPL-2.0-only
// The clock that samples, counts and side-band records all use.
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t timespec_ns(const struct timespec *time)
{
	return time->tv_sec * NS_PER_SECOND + time->tv_nsec;
}

static inline uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec_ns(&now);
}

// This process's CPU time.
static inline uint64_t clock_own_ns(void)
{
	return (uint64_t)clock() * (NS_PER_SECOND / CLOCKS_PER_SEC);
}
