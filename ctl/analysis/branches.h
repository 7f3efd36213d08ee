// SPDX-License-Identifier: GPL-2.0-only
// Tallies branch records by site and target.
#pragma once

#include "analysis/branch_table.h"
#include "analysis/filter.h"
#include "analysis/history.h"
#include "analysis/rate.h"
#include "analysis/window.h"
#include "symbols/symbols.h"

#define EDGE_CACHE_BITS 13

enum thunk {
	THUNK_NONE,
	THUNK_INDIRECT,
	THUNK_RETURN,
};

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
	VEC(struct window_rules) rules; // by event
	enum trigger trigger;		// the best there is; only its events are used
	uint64_t samples, unscaled_samples, repeats;
	uint64_t records, judged; // the latter say whether they were predicted

	// The rest is private.
	VEC(uint32_t) site_at; // by location, plus one
	struct table site_index, edge_index;
	struct history *history;
	struct window_memory memory;
	struct cached_edge {
		uint64_t from, to;
		uint32_t version; // of the address space
		uint32_t edge, site;
	} cache[1 << EDGE_CACHE_BITS];
};

struct branches *branches_new(struct symbols *symbols);
void branches_free(struct branches *branches);
void branches_add(struct branches *branches, const struct sample *sample);
// Keeps the sites whose kind has its bit in `kinds`, in the objects that a filter, if any, admits.
void branches_table(const struct branches *branches, unsigned int kinds,
		    const struct filter *filter, struct branch_table *table);
