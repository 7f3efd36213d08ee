// SPDX-License-Identifier: GPL-2.0-only
// Tallies sampled loads and stores: by instruction, and by who touched which address.
#pragma once

#include "analysis/filter.h"
#include "analysis/load.h"
#include "symbols/symbols.h"

// Past this many, a new address is kept only if another core held its line; past twice, never.
#define MAX_TOUCHES (1 << 21)

#define NO_SITE UINT32_MAX

// One thread at one instruction.
struct actor {
	uint32_t location;
	int32_t pid, tid; // the PID is 0 for kernel addresses, which all processes share
	const char *thread;
};

struct touch {
	uint64_t address;
	uint64_t offset; // the same as an offset into `object`, were all of it mapped like its text
	uint64_t first_time, last_time;
	double wait; // cycles spent on loads that missed
	uint32_t actor;
	uint32_t object; // the binary that lies nearest below
	uint32_t loads, stores;
	uint32_t misses;    // of L1
	uint32_t late;	    // of those, found the line on its way
	uint32_t contended; // found the line modified by another core
	int16_t cpu;	    // or -1 if there were several, or none is known
	bool locked;
};

struct load_site {
	uint32_t location;
	struct load_tally tally;
	// Parts of the waiting: for lines on their way, and for those from L2 or an unknown place.
	double late_wait, near_wait;
	// Of the loads whose line was on its way: the last address, and what divides all distances.
	uint64_t late_address, stride;
};

struct memory {
	struct symbols *symbols;
	const struct filter *filter; // for objects; may be NULL
	VEC(struct load_site) sites;
	VEC(struct actor) actors;
	VEC(struct touch) touches;
	uint64_t loads, stores, contended;
	uint64_t dropped; // samples whose address found no room

	// The rest is private.
	VEC(uint32_t) site_at; // by location, plus one
	struct table actor_index, touch_index;
};

struct memory *memory_new(struct symbols *symbols, const struct filter *filter);
void memory_free(struct memory *memory);
// Ignores samples that are neither loads nor stores.
void memory_add(struct memory *memory, const struct sample *sample);

// An index into `sites`, or NO_SITE if no load was sampled there.
static inline uint32_t memory_site(const struct memory *memory, uint32_t location)
{
	return location < memory->site_at.count ? memory->site_at.at[location] - 1 : NO_SITE;
}
