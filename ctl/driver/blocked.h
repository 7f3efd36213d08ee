// SPDX-License-Identifier: GPL-2.0-only
// What a thread is blocked on at this moment, as /proc tells it.
#pragma once

#include <sys/types.h>

#include "pmu/downtime.h"

struct blocked {
	pid_t pid, tid;
	enum wait_kind kind; // WAIT_KINDS if the thread has ended
	// On a futex: what may be the IDs of a thread that it joins, and of a mutex's holder; or 0.
	pid_t joined, holder;
};

// Returns false if the thread runs, or could.
bool blocked_read(struct blocked *blocked, pid_t pid, pid_t tid);
// Whether it has spent about as long in the scheduler's queue as on a CPU, or longer.
bool blocked_queues(const struct blocked *blocked);
// Reads the start of /proc/PID/task/TID/NAME as a string, which is empty if that fails.
void blocked_read_file(char *text, size_t size, pid_t pid, pid_t tid, const char *name);
