// SPDX-License-Identifier: GPL-2.0-only
// What a profile says about where a program spends itself and what limits it, as figures.
#pragma once

#include "analysis/activities.h"

// Shares are from 0 to 1, and NaN if the recording cannot tell.
struct findings {
	uint32_t event; // the one that is nearest to time
	bool rivalled;	// another stands for time too, as on a hybrid CPU
	bool filtered;	// shares are of some samples only; the caller sets this
	uint64_t samples;
	const char *function, *object; // the hottest, or NULL if it has no name, and where it is
	double function_share, top_ten_share;
	char *line;	     // that function's hottest, or NULL
	const char *inlined; // the inlined function that holds that line, or NULL
	double line_share;   // of the function
	const char *hottest_object;
	double object_share, kernel_share; // the latter without idling
	struct activities activities;
	double ipc;		   // of the hottest function
	double mispredicted_share; // of the recorded branches, all of which were taken
	bool some_branches;	   // only some kinds were recorded
	// For each other event, where it happens most.
	VEC(struct other_event {
		uint32_t event;
		const char *function;
		double share;
	})
	others;
};

// Returns false if no sample passed the filter.
bool findings_gather(struct findings *findings, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct filter *filter);
void findings_free(struct findings *findings);
