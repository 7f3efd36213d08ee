// SPDX-License-Identifier: GPL-2.0-only
// Estimates a rate from weighted observations that come in clusters, such as the branch records of
// one sample. Those of a cluster are not independent, and the interval allows for that.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/total.h"

#define RATE_UNKNOWN ((struct rate){ NAN, NAN, NAN, true })

// All zeros is empty.
struct rate_tally {
	uint64_t cluster; // the open one
	double open_all, open_hits;
	uint64_t observations;
	// Over the closed clusters.
	double all, hits, all_squared, hits_squared, product;
};

struct rate {
	double value, low, high; // with 95% confidence; NaN without observations
	bool thin;
};

static inline void rate_close_cluster(struct rate_tally *tally)
{
	tally->all += tally->open_all;
	tally->hits += tally->open_hits;
	tally->all_squared += tally->open_all * tally->open_all;
	tally->hits_squared += tally->open_hits * tally->open_hits;
	tally->product += tally->open_all * tally->open_hits;
	tally->open_all = tally->open_hits = 0;
}

static inline void rate_add(struct rate_tally *tally, uint64_t cluster, double weight, bool hit)
{
	if (cluster != tally->cluster)
		rate_close_cluster(tally);
	tally->cluster = cluster;
	tally->open_all += weight;
	tally->open_hits += weight * hit;
	tally->observations++;
}

struct rate rate_estimate(const struct rate_tally *tally);
// The share of some independent samples that `part` holds.
struct rate rate_of_part(struct total part, struct total whole);
// The same where the two come from separate samples; `clusters` of them saw the whole.
struct rate rate_of_ratio(struct spread part, struct spread whole, double clusters);
// Too wide to give as a value and a margin.
bool rate_is_wide(struct rate rate);
