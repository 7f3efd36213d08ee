// SPDX-License-Identifier: GPL-2.0-only
// The options that say what to sample, and the capture that they lead to.
#pragma once

#include "cmd/capture.h"

// -e, -c, -F, -b and -j. Commands add their own -g, which means different things to them.
struct sampling_options {
	string_list events;
	uint64_t period;
	uint64_t frequency;
	uint32_t branches; // PERF_SAMPLE_BRANCH_*
	bool callchains;
};

extern const struct option_spec sampling_option_specs[];

// What the samples are for, which picks whatever the options leave open.
enum sampling_purpose {
	SAMPLING_TIME,	   // where cycles go
	SAMPLING_BRANCHES, // every taken branch equally likely to be seen
	SAMPLING_MEMORY,   // loads with their address, latency and source
};

// Fills `plan`, to be freed after the capture, and starts it. Says on standard error what it chose.
struct capture *sampling_start(enum sampling_purpose purpose,
			       const struct sampling_options *options,
			       const struct target_options *target, char **command,
			       struct plan *plan, struct error *error);
