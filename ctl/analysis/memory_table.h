// SPDX-License-Identifier: GPL-2.0-only
// The worst loads and the contended cache lines. It refers to the tallies that it was made from,
// so it must be freed before any more samples are added to them.
#pragma once

#include "analysis/role.h"

// Data is named for this many loads and lines at most.
#define MAX_NAMED_ROWS 200

struct memory_load {
	uint32_t location;
	struct load_summary summary; // of its own samples
	char *field;		     // or NULL
	// The loads that wait for the lines which it fetches, the most sampled first.
	VEC(struct memory_load) waiters;
	// With those, and each miss once. A waiter's are what it adds.
	uint64_t samples;
	double wait, share;
};

// What one thread does at one offset from one function.
struct line_party {
	struct line_access *busiest;
	uint64_t samples;
	bool writes, locked;
};

struct memory_line {
	uint64_t address;
	int32_t pid; // 0 for the kernel
	enum sharing sharing;
	bool inferred;	      // from misses, as no sample said that another core held the line
	access_list accesses; // by offset, as are the parties
	VEC(struct line_party) parties;
	struct shared_use use; // where the sharing is true
	size_t threads;
	uint64_t samples, misses, contended;
	double share;			// of the waiting
	uint64_t first_time, last_time; // in ns since the first sample
};

struct memory_table {
	const struct memory *memory;
	VEC(struct memory_load) loads; // worst first, as are the lines
	VEC(struct memory_line) lines;
	bool slow_only; // only slow loads were sampled
};

// Names the data of the first `named` loads and lines.
void memory_table_build(struct memory_table *table, const struct memory *memory, size_t named);
void memory_table_free(struct memory_table *table);

static inline bool memory_load_is_slow(const struct memory_load *load)
{
	return load->wait > 0 || load->summary.level != LEVEL_L1;
}
