// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a core does, as running totals. Every PMU event is a sum of these. Within each group the
 * signals do not overlap, so that combining unit masks never counts anything twice.
 */
#pragma once

#include "bits.h"

/* In the order of the kind bits of LBR_SELECT. */
enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_INDIRECT_JUMP,
	BRANCH_JUMP,
	BRANCH_FAR,
	BRANCH_NOT_TAKEN,
	BRANCH_KINDS,
	BRANCH_NONE = BRANCH_KINDS,
};

/* Where an access found its line. */
enum level {
	LEVEL_FILLING, /* on its way to L1 for an earlier load */
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_SHARED,	/* in L3, and clean in another core */
	LEVEL_MODIFIED, /* dirty in another core */
	LEVEL_DRAM,
	LEVELS,
};

enum fp_kind {
	FP_ADD,
	FP_SUBTRACT,
	FP_MULTIPLY,
	FP_FMA,
	FP_DIVIDE,
	FP_ROOT,
	FP_KINDS
};

/* Double then single precision, for scalar, 128-bit and 256-bit operations. */
#define FP_SHAPES 6

enum signal {
	/* Time, in issue slots. It is the sum of the next group. */
	SIG_SLOTS,

	SIG_LIGHT,     /* retiring: instructions of one micro-op, */
	SIG_HEAVY,     /* of a few, */
	SIG_MICROCODE, /* and of many */
	SIG_WRONG_PATH,
	SIG_RECOVERY,
	SIG_CLEAR, /* lost to an exception */
	SIG_RESTEER,
	SIG_FETCH_MISS,
	SIG_FETCH_BANDWIDTH,
	SIG_CORE_STALL,
	SIG_STORE_STALL,
	SIG_LOAD_STALL,

	SIG_INSTRUCTIONS = SIG_LOAD_STALL + LEVELS,
	SIG_FUSED,
	SIG_CLEARS,
	SIG_FETCHES,
	SIG_FETCH_MISSES,
	SIG_DIVIDES,
	SIG_DIVIDER_BUSY, /* in slots */
	SIG_MISS_WAIT,	  /* in slots, summed over the loads in flight */
	SIG_LOCKED,
	SIG_SLOW_LOADS,
	SIG_PREFETCHES,
	SIG_LOAD_WALKS,
	SIG_STORE_WALKS,

	SIG_LOADS,
	SIG_STORES = SIG_LOADS + LEVELS,
	SIG_PREDICTED = SIG_STORES + LEVELS,
	SIG_MISPREDICTED = SIG_PREDICTED + BRANCH_KINDS,
	SIG_FP_SHAPE = SIG_MISPREDICTED + BRANCH_KINDS, /* instructions; an FMA counts twice */
	SIG_FLOPS = SIG_FP_SHAPE + FP_SHAPES,		/* elements; an FMA counts twice */
	SIG_FP_SCALAR = SIG_FLOPS + FP_KINDS,
	SIG_FP_VECTOR = SIG_FP_SCALAR + FP_KINDS,
	SIGNALS = SIG_FP_VECTOR + FP_KINDS,
};

typedef unsigned __int128 signal_set;

#define ONE(signal) ((signal_set)1 << (signal))
/* The members of a group, given as a mask of kinds or levels. */
#define SOME(group, members) ((signal_set)(members) << (group))

#define RETIRING (ONE(SIG_LIGHT) | NOT_LIGHT)
#define NOT_LIGHT (ONE(SIG_HEAVY) | ONE(SIG_MICROCODE))
#define ISSUED (RETIRING | ONE(SIG_WRONG_PATH))
#define MISPREDICT_SLOTS (ONE(SIG_WRONG_PATH) | ONE(SIG_RECOVERY))
#define BAD_SPECULATION (MISPREDICT_SLOTS | ONE(SIG_CLEAR))
#define FETCH_LATENCY (ONE(SIG_RESTEER) | ONE(SIG_FETCH_MISS))
#define FRONT_END (FETCH_LATENCY | ONE(SIG_FETCH_BANDWIDTH))
#define LOAD_STALLS(levels) SOME(SIG_LOAD_STALL, levels)
#define MEMORY_BOUND (LOAD_STALLS(ANY_LEVEL) | ONE(SIG_STORE_STALL))
#define BACK_END (MEMORY_BOUND | ONE(SIG_CORE_STALL))

#define ANY_LEVEL LOW_BITS(LEVELS)
#define BEYOND(level) (ANY_LEVEL & ~LOW_BITS((level) + 1))
#define L3_HIT (FLAG(LEVEL_L3) | FLAG(LEVEL_SHARED) | FLAG(LEVEL_MODIFIED))
#define LOADS(levels) SOME(SIG_LOADS, levels)
#define STORES(levels) SOME(SIG_STORES, levels)
#define ACCESSES(levels) (LOADS(levels) | STORES(levels))

#define KIND(name) FLAG(BRANCH_##name)
#define ANY_KIND LOW_BITS(BRANCH_KINDS)
#define CONDITIONALS (KIND(CONDITIONAL) | KIND(NOT_TAKEN))
#define CALLS (KIND(CALL) | KIND(INDIRECT_CALL))
#define INDIRECTS (KIND(INDIRECT_CALL) | KIND(INDIRECT_JUMP))
#define TAKEN (ANY_KIND & ~KIND(NOT_TAKEN))
#define NEAR_TAKEN (TAKEN & ~KIND(FAR))
#define MISSED(kinds) SOME(SIG_MISPREDICTED, kinds)
#define BRANCHES(kinds) (SOME(SIG_PREDICTED, kinds) | MISSED(kinds))
