// SPDX-License-Identifier: GPL-2.0-only
// Where an analysis gets its samples: a recording, or a capture made on the spot.
#pragma once

#include "base/json.h"
#include "cmd/sampling.h"
#include "cmd/view.h"
#include "pmu/interval.h"
#include "symbols/symbols.h"

struct input_options {
	const char *path;
	struct view_options view;
	struct sampling_options sampling;
	struct target_options target; // with -i, its PIDs and CPUs are filters
};

extern const struct option_spec input_option_specs[];

// The option groups of a command whose options hold a `struct input_options input`.
// clang-format off
#define INPUT_OPTION_GROUPS(type) \
	{ view_option_specs, offsetof(type, input.view) }, SOURCE_OPTION_GROUPS(type)
// The same without --json and --limit.
#define SOURCE_OPTION_GROUPS(type) \
	{ input_option_specs, offsetof(type, input) }, \
	{ filter_option_specs, offsetof(type, input.view) }, \
	{ sampling_option_specs, offsetof(type, input.sampling) }, \
	{ target_option_specs, offsetof(type, input.target) }
// clang-format on

struct input {
	const char *name; // for messages
	struct profile *profile;
	struct symbols *symbols;
	struct filter filter;
	uint64_t admitted;	 // samples
	bool one_of_several;	 // so that warnings must name it
	struct capture *capture; // NULL for a recording
	struct plan plan;

	// The rest is private.
	uint64_t progress_due_ns;
	bool progress_shown;
};

// With neither a path, a command nor a target, it opens perf.data.
int input_open(struct input *input, const struct input_options *options,
	       enum sampling_purpose purpose, char **command, struct error *error);
// As profile_next(), but past the filter. It fails at the end if the filter admitted nothing.
int input_next(struct input *input, struct sample *sample, struct error *error);
// What a capture counted from start to end. Returns false for a recording.
bool input_counts(const struct input *input, struct interval *interval);
// The totals that every analysis's JSON starts with.
json_t *input_totals_json(const struct input *input);
// Warns of the profile's gaps on standard error, and in the "notes" of `json` unless that is NULL.
void input_warn(const struct input *input, json_t *json);
// Returns `status`, or if that is 0, the status of the profiled command.
int input_close(struct input *input, int status);
