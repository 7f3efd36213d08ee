// SPDX-License-Identifier: GPL-2.0-only
/* Private L1 and L2 caches under one shared, inclusive L3 that keeps them coherent. */
#pragma once

#include "signals.h"

#define MAX_CPUS 32
#define LINE_SHIFT 6
#define L3_SLICES 2

/* What reached one slice of the L3, in lines. */
struct traffic {
	u64 lookups;
	u64 dram_reads;
	u64 dram_writes;
};

struct lookup {
	u8 level;
	bool prefetched; /* came from DRAM, but early enough to look like an L2 hit */
	bool page_walk;
};

extern struct traffic cache_traffic[L3_SLICES];

/* The common case, in which cache_access() would find L1 and change nothing. */
bool cache_hits_newest(unsigned int cpu, u64 physical, bool write);
struct lookup cache_access(unsigned int cpu, u64 physical, bool write);
/* Whether the instruction cache, which goes by virtual address, held this line. */
bool cache_fetch(unsigned int cpu, u64 line);
