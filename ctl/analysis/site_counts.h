// SPDX-License-Identifier: GPL-2.0-only
// How often each branch ran and how often it missed, in both directions.
#pragma once

#include "analysis/branches.h"

// Indexes the directions.
enum {
	FELL,
	TAKEN,
	DIRECTIONS
};

// A figure that is not known is NaN.
struct site_count {
	uint32_t location;
	enum branch_kind kind;
	bool listed;  // or else it is only a step on the way to others
	bool counted; // its mode is one whose mispredictions were
	bool can_fall;
	double executions, fell_share;
	double misses, misses_low, misses_high, fell_misses;
	double weight; // the misses, or where the samples give no scale, in proportion to them
	struct rate rate;
	double likely_low; // of the rate, if the imprecise samples were traced rightly
	double samples;	   // that saw it

	// What the figures are made from.
	struct total ran[DIRECTIONS];
	struct total missed[DIRECTIONS]; // by evidence that tells the direction
	double landed[DIRECTIONS];	 // misses according to skid_place(), or NaN
};

typedef VEC(struct site_count) site_count_list;

struct site_counts {
	site_count_list sites; // those of the tally in its order, and then any that it lacks
	double counted;	       // all mispredictions
	bool scaled;	       // the records' weights are executions
	bool sharpened;	       // by imprecise samples of mispredictions
	const char *withheld;  // why the records' own verdicts give no rates, or NULL
};

// With `guess`, imprecise samples place the misses however doubtful the result.
void site_counts_estimate(struct site_counts *counts, const struct branches *branches, bool guess);

// An empty one for a site that the tally lacks.
static inline const struct site_tally *site_tally_at(const struct branches *branches, size_t index)
{
	static const struct site_tally unseen;

	return index < branches->sites.count ? &branches->sites.at[index] : &unseen;
}
