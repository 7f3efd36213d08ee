// SPDX-License-Identifier: GPL-2.0-only
// The result of the branch analysis. Names are untrusted, and live as long as the symbols do.
// A figure that is not known is NaN.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "symbols/branch_kind.h"

#define BRANCH_KINDS_INDIRECT (1U << BRANCH_INDIRECT_CALL | 1U << BRANCH_INDIRECT_JUMP)
// Every kind whose direction or target the CPU has to guess, or may have to.
#define BRANCH_KINDS_GUESSED                                                      \
	(BRANCH_KINDS_INDIRECT | 1U << BRANCH_CONDITIONAL | 1U << BRANCH_RETURN | \
	 1U << BRANCH_UNKNOWN)

// Cycles lost to a misprediction, between the figures of recent Intel and AMD cores.
#define ASSUMED_PENALTY 16

struct branch_target {
	uint32_t location;
	const char *symbol;
	uint64_t offset; // into the function; not 0 for the cases of a switch, or for returns
	uint64_t taken;	 // observations
	uint64_t mispredicted;
	double share; // of the site's executions, 0 to 1
	double miss_rate;
};

struct branch_site {
	uint32_t location;
	const char *symbol;
	const char *object;
	enum branch_kind kind;
	bool retpoline;
	uint64_t taken; // observations, in branch records
	uint64_t mispredicted;
	// Estimates for the whole run, taken or not.
	double executions, misses, misses_low, misses_high;
	double fell_share, fell_misses; // of the executions; and the misses among those
	bool can_fall;
	bool counted;		    // its mispredictions are among the table's counted ones
	bool scant;		    // seen by a sample or two
	double weight;		    // in proportion to the lost cycles
	double miss_rate;	    // of all executions, 0 to 1
	double miss_low, miss_high; // its 95% confidence interval
	double likely_low;  // a closer low end, that trusts traced samples; enough for advice
	bool thin;	    // too few independent samples to rely on
	double cost;	    // share of the cycles lost at all sites, if those of all are known
	double known_share; // of the cycles lost at the sites where that is known
	double cycles_lost; // estimate for the whole run
	double penalty;	    // cycles that one misprediction costs
	bool penalty_measured;
	double predictability; // how often the preceding branches give away the target
	double trips; // of its loop for each time that it leaves it, if the advice is about that
	const char *advice;		   // or NULL
	VEC(struct branch_target) targets; // most taken first
};

struct branch_table {
	VEC(struct branch_site) sites; // worst first, then those of unknown cost, then the scant
	uint64_t samples;	       // that held branch records
	uint64_t records;	       // that were used
	double counted;		       // mispredictions in all
	const char *withheld;	       // why the records give no miss rates, or NULL
	VEC(const char *) notes;       // what else limits the figures
};

// The share of the counted mispredictions that lies at the first so many sites.
double branch_table_explained(const struct branch_table *table, size_t sites);
void branch_table_free(struct branch_table *table);
