// SPDX-License-Identifier: GPL-2.0-only
// What every capturing command shares: the target's options, running it, and knowing when to stop.
#pragma once

#include "cmd/options.h"
#include "driver/session.h"

// -a, -C, -p and the like.
struct target_options {
	bool all;
	struct session_scope scope;
	char cgroup[128]; // what the user called scope.cgroup
	uint64_t duration_ns;
	bool keep_root;
	bool output_to_stderr; // the command's, because ours is JSON; commands set this
};

extern const struct option_spec target_option_specs[];

enum capture_event {
	CAPTURE_FAILED = -1,
	CAPTURE_ENDED, // the target ended, time ran out or a signal asked; the session is stopped
	CAPTURE_DEADLINE, // may also be returned early, so check the clock
	CAPTURE_RECORDS,  // drain the session's source
	CAPTURE_INPUT,
};

struct capture;

// Asks the module what it can use, failing with the cause and the cure if that is nothing.
int capture_hardware(struct pmu_hardware *hardware, struct error *error);
// Whether -a, -C, -p or -G was given.
bool capture_has_target(const struct target_options *target);
// Whether the capture will follow processes, rather than cover whole CPUs.
bool capture_follows_processes(const struct target_options *target, char **command);
// Whom the target covers, for the caller to free: "process 12 on CPU 0-3".
char *capture_describe(const struct target_options *target, char **command);
// Starts the plan and then `command`, which may be empty. With no target it covers every CPU.
struct capture *capture_start(const struct plan *plan, const struct target_options *target,
			      char **command, struct error *error);
struct session *capture_session(struct capture *capture);
// A deadline of UINT64_MAX, and an input descriptor of -1, mean none.
enum capture_event capture_wait(struct capture *capture, uint64_t deadline_ns, int input,
				struct error *error);
// The session's records as a source that blocks, and ends with the capture.
struct source *capture_source(struct capture *capture);
// Says on standard error what sampling cost, and each kind of loss, throttling or interference.
void capture_warn(const struct capture *capture);
// Ends a command that still runs, and returns the exit status to pass on.
int capture_finish(struct capture *capture);
