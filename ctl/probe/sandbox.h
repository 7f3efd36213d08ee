// SPDX-License-Identifier: GPL-2.0-only
// A process that runs untrusted code for us, and can do nothing else.
#pragma once

#include <sys/types.h>

#include "probe/arena.h"

// All zeros is one that is not running.
struct sandbox {
	struct arena *arena;
	pid_t pid;
	int socket;
	clockid_t clock; // of its CPU time
};

// It keeps the caller's CPU affinity. Returns NULL, or why it could not start.
const char *sandbox_start(struct sandbox *sandbox);
// Gives it the caller's affinity as that is now, if it is running.
void sandbox_follow(const struct sandbox *sandbox);
void sandbox_end(struct sandbox *sandbox);
// Runs the arena's job. Returns NULL, or why the process is gone; the sandbox has then ended.
const char *sandbox_run(struct sandbox *sandbox, struct stop *stop);
uint64_t sandbox_cpu_ns(const struct sandbox *sandbox);
