// SPDX-License-Identifier: GPL-2.0-only
// Looks now and then at the threads of some processes and their children, to see what they wait
// for.
#pragma once

#include "base/alloc.h"
#include "driver/blocked.h"

// All zeros never looks.
struct lookout {
	struct downtime seen; // only what looks tell

	// The rest is private.
	VEC(pid_t) processes; // those that were named, and then their descendants
	size_t named;
	VEC(struct blocked) threads;
	uint64_t start_ns, last_ns, pause_ns;
	uint64_t running_ns; // of all the processes, at the last look
	uint64_t busy_looks; // in a row
};

void lookout_start(struct lookout *lookout, const pid_t *pids, size_t count, uint64_t now_ns);
// Looks, if that is due. Returns when it is due next, or UINT64_MAX.
uint64_t lookout_tend(struct lookout *lookout);
void lookout_free(struct lookout *lookout);
