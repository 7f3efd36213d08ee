// SPDX-License-Identifier: GPL-2.0-only
// Which kind of core a recording's loops ran on, and where this machine has the same.
#pragma once

#include "base/alloc.h"
#include "base/cpuset.h"
#include "profile/origin.h"

struct venue {
	uint32_t design;
	struct cpuset cpus;
	const char *problem; // why there are none, or NULL
};

// `samples` has a count for each of the first `cpu_count` CPUs. On a hybrid machine they choose the
// kind of core; without any, it is the largest.
void venue_find(struct venue *venue, const struct origin *origin, const uint64_t *samples,
		size_t cpu_count);
// Moves the calling thread to one CPU of the venue: `cpu`, or if that is -1 a handy one. Returns
// which, or -1. Unless it fails, venue_leave() must follow, with the same `before`.
int venue_enter(const struct venue *venue, int cpu, struct cpuset *before);
void venue_leave(const struct cpuset *before);
