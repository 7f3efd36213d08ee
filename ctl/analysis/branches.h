// SPDX-License-Identifier: GPL-2.0-only
// Tallies by site all that samples say of branches: branch records and the runs between them,
// samples of mispredictions, and the branches that IBS tagged.
#pragma once

#include "analysis/branch_table.h"
#include "analysis/filter.h"
#include "analysis/history.h"
#include "analysis/rate.h"
#include "analysis/site_kind.h"
#include "analysis/window.h"

#define EDGE_CACHE_BITS 13

struct site_tally {
	uint32_t location;
	enum branch_kind kind;
	enum thunk thunk; // that the site lies in
	bool retpoline;
	uint32_t edge_count;
	struct rate_tally misses;
	// Cycles around the branch, when it was predicted [0] and when not [1].
	uint64_t timed[2], cycles[2];
	struct history_score history;
	struct weights sampled;	     // precise samples of mispredictions
	struct weights tagged[2][2]; // by IBS: [taken][mispredicted]
};

// Code that ran straight through, so that every branch in it but the last fell through.
struct run_tally {
	uint32_t first, site; // a location, and the site of the branch that ends it
	uint64_t cluster;
	double open;
	struct weights closed; // each cluster is one sample
};

// Where the interrupts of an imprecise misprediction event struck.
struct landing {
	uint32_t location;
	double weight;
};

// The modes that a kind of evidence covers.
enum {
	IN_USER = 1,
	IN_KERNEL = 2
};

struct branch_event {
	struct window_rules rules;
	bool is_misses, is_taken, is_ops;
};

struct edge_tally {
	uint32_t site, target;
	uint64_t taken, mispredicted;
	double weight, mispredicted_weight;
};

struct branches {
	struct symbols *symbols;
	VEC(struct site_tally) sites;
	VEC(struct edge_tally) edges;
	VEC(struct run_tally) runs;
	VEC(struct landing) landings;
	VEC(struct branch_event) events;
	struct window_rules best; // only the records of events with its trigger are used
	uint64_t samples, unscaled_samples, repeats;
	uint64_t records;
	bool judged;	      // they say whether they were predicted
	double record_weight; // of all of them
	unsigned int misses_cover, ops_cover;
	// Of all the samples of each kind, wherever they fell.
	struct weights misses, precise_misses, ops, missed_ops;
	struct weights taken, taken_ops; // in user mode

	// The rest is private.
	VEC(uint32_t) site_at; // by location, plus one
	struct table site_index, edge_index, run_index, landing_index;
	struct history *history;
	struct window_memory memory;
	struct cached_edge {
		uint64_t from, to;
		uint64_t start;	  // of the run that led here, or 0
		uint32_t version; // of the address space
		uint32_t edge, site, run;
	} cache[1 << EDGE_CACHE_BITS];
};

struct branches *branches_new(struct symbols *symbols);
void branches_free(struct branches *branches);
void branches_add(struct branches *branches, const struct sample *sample);
// How many executions the average record stands for.
double branches_record_unit(const struct branches *branches);
// The estimate from some records or runs, summed by the sample.
struct total branches_recorded(const struct branches *branches, struct weights seen);
// The cycles that a misprediction there costs, or NaN if the records do not show it.
double branches_penalty(const struct branches *branches, uint32_t location);
// Whether the source has an event that the table can be made from.
bool branches_are_in(const struct source *source);
// Keeps the sites whose kind has its bit in `kinds`, in the objects that a filter, if any, admits.
void branches_table(const struct branches *branches, unsigned int kinds,
		    const struct filter *filter, struct branch_table *table);

static inline bool branches_cover(const struct branches *branches, unsigned int modes,
				  uint32_t location)
{
	const struct object *object = profile_object(branches->symbols->profile, location);

	return modes & (object_in_kernel(object) ? IN_KERNEL : IN_USER);
}
