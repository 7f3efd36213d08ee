// SPDX-License-Identifier: GPL-2.0-only
// How much of the elapsed time a target ran, and what its threads waited for when none did.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Fewer looks than this name no cause.
#define DOWNTIME_MIN_LOOKS 3

// Recordings hold these numbers, so new kinds go at the end.
enum wait_kind {
	WAIT_SLEEP,
	WAIT_DISK,
	WAIT_OUTPUT,
	WAIT_INPUT,
	WAIT_FILE_LOCK,
	WAIT_MUTEX,
	WAIT_FUTEX, // any other lock, or a condition
	WAIT_SIGNAL,
	WAIT_TASK, // for a thread or a process to end
	WAIT_UNKNOWN,
	WAIT_KINDS,
	WAIT_ROOM = 16,
};

enum {
	DOWNTIME_OF_MACHINE = 1 << 0, // everything on some CPUs, not some processes
	DOWNTIME_USER_ONLY = 1 << 1,  // the running time leaves the kernel out
	DOWNTIME_ESTIMATED = 1 << 2,  // it comes from gaps between samples, and errs upwards
};

// Recordings hold this as it is. All zeros says nothing.
struct downtime {
	uint64_t flags;
	uint64_t elapsed_ns, running_ns; // the latter of all threads together
	// The threads are looked at now and then, and a look stands for the time since the last.
	uint64_t watched_ns, looks;
	uint64_t queued_ns; // of those that found a thread which queues for a CPU more than it runs
	uint64_t asleep_ns, asleep_looks; // that found no thread able to run
	uint64_t waiting_ns[WAIT_ROOM];	  // of those, when some thread waited for this
	uint64_t holding_ns[WAIT_ROOM];	  // and when it did so with a mutex that another wanted
};

// What was seen between two readings, with the running time of `busy` CPUs.
static inline struct downtime downtime_between(const struct downtime *before, struct downtime after,
					       uint64_t elapsed_ns, double busy)
{
	if (!after.elapsed_ns)
		return after;
	after.elapsed_ns = elapsed_ns;
	after.running_ns = (uint64_t)(busy * (double)elapsed_ns);
	after.watched_ns -= before->watched_ns;
	after.looks -= before->looks;
	after.queued_ns -= before->queued_ns;
	after.asleep_ns -= before->asleep_ns;
	after.asleep_looks -= before->asleep_looks;
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		after.waiting_ns[kind] -= before->waiting_ns[kind];
		after.holding_ns[kind] -= before->holding_ns[kind];
	}
	return after;
}

// "input", as in "waiting for input".
const char *wait_kind_name(enum wait_kind kind);
