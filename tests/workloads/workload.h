// SPDX-License-Identifier: GPL-2.0-only
/* What the workloads share. Each takes a number of iterations, or runs until it is killed. */
#pragma once

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

/* Keeps a function whole and under its own name, so that tests can look for it. */
#ifdef __clang__
#define NAMED __attribute__((noinline))
#else
#define NAMED __attribute__((noipa))
#endif

static inline uint64_t iterations(int argc, char **argv)
{
	char *end;
	uint64_t count;

	if (argc < 2)
		return UINT64_MAX;
	count = strtoull(argv[1], &end, 10);
	if (argc > 2 || *end || !count || argv[1][0] == '-')
		errx(2, "usage: %s [ITERATIONS]", argv[0]);
	return count;
}

/* A linear congruential step. Only the upper bits are random enough to use. */
static inline uint64_t next_random(uint64_t state)
{
	return state * 6364136223846793005ULL + 1442695040888963407ULL;
}
