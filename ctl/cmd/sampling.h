// SPDX-License-Identifier: GPL-2.0-only
// The options that say what to sample, and the capture that they lead to.
#pragma once

#include "analysis/purpose.h"
#include "cmd/capture.h"
#include "pmu/request.h"

// -e, -c, -F, -b, -j and the like. Commands add their own -g, which means different things to them.
struct sampling_options {
	string_list events;
	uint64_t period;
	uint64_t frequency;
	uint32_t branches; // PERF_SAMPLE_BRANCH_*
	bool callchains;
	bool addresses;
	bool imprecise;
	bool metrics; // count what names the bottleneck as well
	uint32_t ring_bytes;
	uint32_t budget;
};

extern const struct option_spec sampling_option_specs[];

int option_purpose(void *field, const char *text, struct error *error); // by its command's name
// A prime period for taken branches, shorter by `divisor` than the usual one.
uint64_t sampling_fixed_period(unsigned int divisor);
// For request.fields.
uint32_t sampling_fields(enum sampling_purpose purpose);
// For request.privilege: user mode only where kernel lockdown allows no more.
uint32_t sampling_privilege(void);
// Plans the request with the timer for its sampler. `lack` says why there is no PMU, or is NULL if
// the user asked for the timer.
int sampling_plan_timer(struct plan *plan, struct request request, const char *lack,
			struct error *error);
// Fills `plan`, to be freed after the capture, and starts it. Says on standard error what it chose.
struct capture *sampling_start(enum sampling_purpose purpose,
			       const struct sampling_options *options,
			       const struct target_options *target, char **command,
			       struct plan *plan, struct error *error);
