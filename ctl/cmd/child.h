// SPDX-License-Identifier: GPL-2.0-only
// The command to profile: forked first, and let go once the capture is ready for it.
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "base/error.h"

struct child {
	pid_t pid;   // 0 if there is none
	int channel; // a byte sent lets it exec; an errno comes back if it cannot
	const char *name;
};

// `signals` is the mask that it should run with. Its output goes to standard error on request.
int child_fork(struct child *child, char **command, const sigset_t *signals, bool keep_root,
	       bool output_to_stderr, struct error *error);
int child_release(struct child *child, struct error *error);
// Reaps it and returns its exit status as a shell would. If it still runs it gets `signal`, or
// SIGTERM for 0. Dying of the signal that was meant to end the capture is a success.
int child_finish(struct child *child, int signal);
