// SPDX-License-Identifier: GPL-2.0-only
// Where sampled loads found their data, and how long that took.
#pragma once

#include "profile/record.h"

#define CACHE_LINE 64
#define L1_LATENCY 5

enum level {
	LEVEL_L1,
	LEVEL_IN_FLIGHT, // an earlier access or a prefetch was already fetching the line
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_OTHER_CORE, // which had modified the line
	LEVEL_FAR_CACHE,
	LEVEL_DRAM,
	LEVEL_FAR_DRAM,
	LEVEL_BEYOND_L1, // no more is known
	LEVELS,
	LEVEL_UNKNOWN = LEVELS,
};

// All zeros is empty. Sums are weighted by the samples' periods.
struct load_tally {
	uint64_t samples;
	double weight;
	double levels[LEVELS];
	double latency, miss_latency; // sums, the latter over what missed L1
	double wait;
	uint64_t line_offsets; // a bit for each byte of a line at which a load began
	bool slow_only;	       // the hardware sampled only loads above some latency
};

// The figures are NaN without samples.
struct load_summary {
	uint64_t samples;
	double latency;	       // mean, in cycles
	double miss_latency;   // of those that missed L1
	double miss_share;     // of the samples
	double fetch_share;    // missed L1 and had to fetch the line themselves
	double shares[LEVELS]; // of the samples
	enum level level;      // where most of the misses were served, or LEVEL_L1
	double wait;	       // cycles in all, beyond those of a hit, as the periods imply
	double weight;
	uint64_t line_offsets;
	bool slow_only;
};

static inline bool sample_is_load(const struct sample *sample)
{
	return sample->data_source >> PERF_MEM_OP_SHIFT & PERF_MEM_OP_LOAD;
}

static inline bool sample_is_store(const struct sample *sample)
{
	return sample->data_source >> PERF_MEM_OP_SHIFT & PERF_MEM_OP_STORE;
}

// The cycles beyond a hit's that the sampled load stands for.
static inline double load_wait(const struct sample *sample)
{
	return sample->latency > L1_LATENCY
		       ? (double)sample->period * (sample->latency - L1_LATENCY)
		       : 0;
}

enum level level_of(uint64_t data_source);
// "other_core"
const char *level_key(enum level level);
// "another core's cache"
const char *level_name(enum level level);

void load_add(struct load_tally *tally, const struct source *source, const struct sample *sample);
struct load_summary load_summarise(const struct load_tally *tally);
