// SPDX-License-Identifier: GPL-2.0-only
// Which kind of core a recording's loops ran on, and where this machine has the same.
#pragma once

#include "base/alloc.h"
#include "base/cpuset.h"
#include "profile/origin.h"

struct venue {
	uint32_t design;
	const char *kind; // "P" or "E" on a hybrid machine, and else ""
	bool server;
	struct cpuset cpus;
	const char *problem; // why there are none, or NULL
};

// `samples` has a count for each of the first `cpu_count` CPUs. On a hybrid machine they choose the
// kind of core; without any, it is the largest.
void venue_find(struct venue *venue, const struct origin *origin, const uint64_t *samples,
		size_t cpu_count);
// Pins the calling thread to one CPU of the venue, if possible its present one. Unless that fails,
// venue_leave() must follow, with the same `before`.
bool venue_enter(const struct venue *venue, struct cpuset *before);
void venue_leave(const struct cpuset *before);
