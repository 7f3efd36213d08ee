// SPDX-License-Identifier: GPL-2.0-only
// What a profile says about where a program spends itself and what limits it, as figures.
#pragma once

#include "analysis/hot_table.h"

// A kind of work that the names of functions give away.
struct activity {
	const char *name;
	const char *cure;
};

// Shares are from 0 to 1, and NaN if the recording cannot tell.
struct findings {
	uint32_t event; // the one that is nearest to time
	uint64_t samples;
	const char *function, *object; // the hottest, or NULL if it has no name, and where it is
	double function_share, top_ten_share;
	char *line;	     // that function's hottest, or NULL
	const char *inlined; // the inlined function that holds that line, or NULL
	double line_share;   // of the function
	const char *hottest_object;
	double object_share, kernel_share;
	const struct activity *activity; // the largest, or NULL
	double activity_share;
	double ipc;		   // of the hottest function
	double mispredicted_share; // of the recorded branches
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
