// SPDX-License-Identifier: GPL-2.0-only
// Tallies samples by where they fell, or by their whole stack, and by whose they were.
#pragma once

#include "analysis/filter.h"
#include "symbols/symbols.h"

// What tells rows apart.
enum {
	BY_COMMAND = 1 << 0,
	BY_PROCESS = 1 << 1,
	BY_THREAD = 1 << 2,
	BY_CPU = 1 << 3,
	BY_TIME = 1 << 4,
	BY_OBJECT = 1 << 5,
	BY_FUNCTION = 1 << 6,
	BY_LINE = 1 << 7,
	BY_CODE = BY_OBJECT | BY_FUNCTION | BY_LINE,
};

struct hot_amount {
	uint64_t samples;
	double weight;	 // the sum of their periods: an estimate of the events
	double variance; // of that estimate
};

static inline void hot_amount_add(struct hot_amount *sum, const struct hot_amount *part)
{
	sum->samples += part->samples;
	sum->weight += part->weight;
	sum->variance += part->variance;
}

// What is not grouped by is 0. It has no padding, so that it can be compared as bytes.
struct hot_context {
	uint32_t event;
	int32_t pid, tid, cpu;
	uint64_t time_ns; // the start of the slice, since the first sample
	const char *command;
};

struct hot_tally {
	uint32_t context;
	uint32_t place; // a location or, with stacks, an item of `stacks`
	struct hot_amount amount;
	int32_t tid; // or -1 if there were several
};

// Set the first five fields, and leave the rest 0.
struct hotspots {
	struct profile *profile;
	unsigned int by;
	uint64_t slice_ns;
	bool with_stacks;
	struct symbols *merging; // if set, stacks that differ only within functions are one

	struct pool contexts, stacks;
	VEC(struct hot_tally) tallies;
	VEC(uint32_t) first_tally; // by place, plus one
	VEC(uint32_t) lone_stacks; // by location, plus one
	VEC(uint32_t) delegates;   // by function, plus one
	struct table other_tallies;
	uint32_t last_context;
};

// Tallies a sample as if another event had taken it, with another period.
void hotspots_add_as(struct hotspots *hotspots, const struct sample *sample, uint32_t event,
		     uint64_t weight);
void hotspots_free(struct hotspots *hotspots);

static inline void hotspots_add(struct hotspots *hotspots, const struct sample *sample)
{
	hotspots_add_as(hotspots, sample, sample->event, sample->period);
}

static inline const uint32_t *hotspots_stack(const struct hotspots *hotspots,
					     const struct hot_tally *tally, size_t *depth)
{
	*depth = hotspots->with_stacks ? pool_size(&hotspots->stacks, tally->place) / 4 : 1;
	return hotspots->with_stacks ? pool_bytes(&hotspots->stacks, tally->place) : &tally->place;
}

static inline struct hot_context hotspots_context(const struct hotspots *hotspots, uint32_t id)
{
	struct hot_context context;

	memcpy(&context, pool_bytes(&hotspots->contexts, id), sizeof(context));
	return context;
}
