// SPDX-License-Identifier: GPL-2.0-only
/* What Intel's events count, and which counters they may use. Names are Intel's. */
#include "events.h"

#define EXACT EVENT_EXACT
#define CYCLES EVENT_CYCLES
#define MISSES(level) (ACCESSES(BEYOND(level)) | ONE(SIG_PREFETCHES))
#define RECOVERING (ONE(SIG_RECOVERY) | ONE(SIG_CLEAR))
#define NOT_EXECUTING (MEMORY_BOUND | FETCH_LATENCY | RECOVERING)
#define FLUSHES (MISSED(ANY_KIND) | ONE(SIG_CLEARS))
/* BR_INST_RETIRED and BR_MISP_RETIRED with the same unit mask. */
#define BRANCH_PAIR(umask, flags, kinds)             \
	{ 0xc4, umask, flags, 0, BRANCHES(kinds) },  \
	{                                            \
		0xc5, umask, flags, 0, MISSED(kinds) \
	}

static const struct event every_core[] = {
	{ 0x2e, 0x41, EXACT, 0, MISSES(LEVEL_MODIFIED) }, /* LONGEST_LAT_CACHE */
	{ 0x2e, 0x4f, EXACT, 0, MISSES(LEVEL_L2) },
	{ 0x3c, 0x00, EXACT | CYCLES, 0, ONE(SIG_SLOTS) }, /* CPU_CLK_UNHALTED */
	{ 0x3c, 0x01, EXACT | EVENT_REFERENCE, 0, ONE(SIG_SLOTS) },
	{ 0x3c, 0x02, EXACT | EVENT_REFERENCE, 0, ONE(SIG_SLOTS) },
	{ 0x08, 0x02, 0, 0, ONE(SIG_LOAD_WALKS) }, /* DTLB_LOAD_MISSES */
	{ 0x08, 0x01, EXACT, 0, ONE(SIG_LOAD_WALKS) },
	{ 0x49, 0x02, 0, 0, ONE(SIG_STORE_WALKS) },		       /* DTLB_STORE_MISSES */
	{ 0xb7, 0x01, EXACT | EVENT_OFFCORE, 0, ACCESSES(ANY_LEVEL) }, /* OFFCORE_RESPONSE */
	{ 0xb7, 0x02, EXACT | EVENT_OFFCORE, 0, ACCESSES(ANY_LEVEL) },
	{ 0xc0, 0x00, EXACT, 0, ONE(SIG_INSTRUCTIONS) }, /* INST_RETIRED */
	{ 0xc0, 0x01, EXACT, 0, ONE(SIG_INSTRUCTIONS) },
	{ 0xc0, 0x10, EXACT, 0, ONE(SIG_FUSED) },
	{ 0xd0, 0x81, 0, 0, LOADS(ANY_LEVEL) }, /* MEM_INST_RETIRED */
	{ 0xd0, 0x82, 0, 0, STORES(ANY_LEVEL) },
	{ 0xd0, 0x11, EXACT, 0, ONE(SIG_LOAD_WALKS) },
	{ 0xd0, 0x12, EXACT, 0, ONE(SIG_STORE_WALKS) },
	{ 0xd0, 0x21, EXACT, 0, ONE(SIG_LOCKED) },
	{ 0 },
};

static const struct event big_cores[] = {
	{ 0x0d, 0x01, EXACT | CYCLES, 0, RECOVERING }, /* INT_MISC */
	{ 0x0d, 0x01, EXACT | EVENT_EDGE, 1, FLUSHES },
	{ 0x0d, 0x03, EXACT | CYCLES, 1, RECOVERING },
	{ 0x0d, 0x80, EXACT | CYCLES, 0, ONE(SIG_RESTEER) },
	{ 0x0e, 0x01, 0, 0, ISSUED },			  /* UOPS_ISSUED */
	{ 0x14, 0x01, CYCLES, 0, ONE(SIG_DIVIDER_BUSY) }, /* ARITH */
	{ 0x24, 0x3f, EXACT, 0, MISSES(LEVEL_L2) },	  /* L2_RQSTS */
	{ 0x24, 0xff, EXACT, 0, MISSES(LEVEL_L1) | ONE(SIG_FETCH_MISSES) },
	{ 0x24, 0xe1, EXACT, 0, LOADS(BEYOND(LEVEL_L1)) },
	{ 0x24, 0xe4, EXACT, 0, ONE(SIG_FETCH_MISSES) },
	{ 0x48, 0x01, CYCLES, 0, ONE(SIG_MISS_WAIT) },		    /* L1D_PEND_MISS */
	{ 0x51, 0x01, 0, 0, ACCESSES(BEYOND(LEVEL_L1)) },	    /* L1D.REPLACEMENT */
	{ 0x5e, 0x01, CYCLES, 0, FETCH_LATENCY | RECOVERING },	    /* RS_EVENTS */
	{ 0x79, 0x04, 0, 0, ONE(SIG_HEAVY) | ONE(SIG_WRONG_PATH) }, /* IDQ */
	{ 0x79, 0x08, 0, 0, ONE(SIG_LIGHT) },
	{ 0x79, 0x20, 0, 0, ONE(SIG_MICROCODE) },
	{ 0x80, 0x02, EXACT, 0, ONE(SIG_FETCH_MISSES) }, /* ICACHE */
	{ 0x80, 0x04, EXACT | CYCLES, 0, ONE(SIG_FETCH_MISS) },
	{ 0x83, 0x02, EXACT, 0, ONE(SIG_FETCH_MISSES) },
	{ 0x9c, 0x01, 0, 0, FRONT_END },		  /* IDQ_UOPS_NOT_DELIVERED */
	{ 0xa2, 0x08, CYCLES, 0, ONE(SIG_STORE_STALL) },  /* RESOURCE_STALLS */
	{ 0xa3, 0x04, EXACT | CYCLES, 4, NOT_EXECUTING }, /* CYCLE_ACTIVITY */
	{ 0xa3, 0x05, EXACT | CYCLES, 5, LOAD_STALLS(BEYOND(LEVEL_L2)) },
	{ 0xa3, 0x06, EXACT | CYCLES, 6, LOAD_STALLS(FLAG(LEVEL_DRAM)) },
	{ 0xa3, 0x0c, EXACT | CYCLES, 12, LOAD_STALLS(BEYOND(LEVEL_L1)) },
	{ 0xa3, 0x14, EXACT | CYCLES, 20, LOAD_STALLS(ANY_LEVEL) },
	{ 0xa4, 0x01, EXACT, 0, ONE(SIG_SLOTS) }, /* TOPDOWN */
	{ 0xa4, 0x02, EXACT, 0, BACK_END },
	{ 0xa4, 0x04, EXACT, 0, BAD_SPECULATION },
	{ 0xa4, 0x08, EXACT, 0, MISPREDICT_SLOTS },
	{ 0xa4, 0x10, EXACT, 0, MEMORY_BOUND },
	{ 0xa6, 0x02, CYCLES, 0, ONE(SIG_CORE_STALL) }, /* EXE_ACTIVITY */
	{ 0xa6, 0x10, CYCLES, 0, ISSUED },
	{ 0xa6, 0x21, EXACT | CYCLES, 5, LOAD_STALLS(ANY_LEVEL) },
	{ 0xa6, 0x40, CYCLES, 0, ONE(SIG_STORE_STALL) },
	{ 0xa6, 0x40, EXACT | CYCLES, 2, ONE(SIG_STORE_STALL) },
	{ 0xb1, 0x01, EXACT, 0, ISSUED }, /* UOPS_EXECUTED */
	{ 0xb1, 0x02, EXACT, 0, ISSUED },
	{ 0xbb, 0x01, EXACT | EVENT_OFFCORE, 0, ACCESSES(ANY_LEVEL) },
	{ 0xc2, 0x01, EXACT, 0, RETIRING }, /* UOPS_RETIRED */
	{ 0xc2, 0x02, EXACT, 0, RETIRING },
	{ 0xc2, 0x04, EXACT, 0, ONE(SIG_FUSED) },
	{ 0xc3, 0x01, EVENT_EDGE, 1, ONE(SIG_CLEARS) }, /* MACHINE_CLEARS */
	BRANCH_PAIR(0x00, EXACT, ANY_KIND),
	BRANCH_PAIR(0x01, 0, KIND(CONDITIONAL)),
	BRANCH_PAIR(0x02, 0, CALLS),
	BRANCH_PAIR(0x04, EXACT, ANY_KIND),
	BRANCH_PAIR(0x08, 0, KIND(RETURN)),
	BRANCH_PAIR(0x10, 0, KIND(NOT_TAKEN)),
	BRANCH_PAIR(0x20, 0, NEAR_TAKEN),
	BRANCH_PAIR(0x40, 0, KIND(FAR)),
	BRANCH_PAIR(0x80, 0, INDIRECTS),
	{ 0xc7, 0x01, 0, 0, ONE(SIG_FP_SHAPE) }, /* FP_ARITH_INST_RETIRED */
	{ 0xc7, 0x02, 0, 0, ONE(SIG_FP_SHAPE + 1) },
	{ 0xc7, 0x04, 0, 0, ONE(SIG_FP_SHAPE + 2) },
	{ 0xc7, 0x08, 0, 0, ONE(SIG_FP_SHAPE + 3) },
	{ 0xc7, 0x10, 0, 0, ONE(SIG_FP_SHAPE + 4) },
	{ 0xc7, 0x20, 0, 0, ONE(SIG_FP_SHAPE + 5) },
	{ 0xcd, 0x01, EXACT, 0, ONE(SIG_SLOW_LOADS) }, /* MEM_TRANS_RETIRED */
	{ 0xcd, 0x02, EXACT, 0, STORES(ANY_LEVEL) },
	{ 0xd1, 0x01, 0, 0, LOADS(FLAG(LEVEL_L1)) }, /* MEM_LOAD_RETIRED */
	{ 0xd1, 0x02, 0, 0, LOADS(FLAG(LEVEL_L2)) },
	{ 0xd1, 0x04, 0, 0, LOADS(L3_HIT) },
	{ 0xd1, 0x08, 0, 0, LOADS(BEYOND(LEVEL_L1)) },
	{ 0xd1, 0x10, 0, 0, LOADS(BEYOND(LEVEL_L2)) },
	{ 0xd1, 0x20, 0, 0, LOADS(FLAG(LEVEL_DRAM)) },
	{ 0xd1, 0x40, 0, 0, LOADS(FLAG(LEVEL_FILLING)) },
	{ 0xd2, 0x02, 0, 0, LOADS(FLAG(LEVEL_SHARED)) }, /* MEM_LOAD_L3_HIT_RETIRED */
	{ 0xd2, 0x04, 0, 0, LOADS(FLAG(LEVEL_MODIFIED)) },
	{ 0xd2, 0x08, 0, 0, LOADS(FLAG(LEVEL_L3)) },
	{ 0xd3, 0x01, 0, 0, LOADS(FLAG(LEVEL_DRAM)) }, /* MEM_LOAD_L3_MISS_RETIRED */
	{ 0 },
};

/* A row without signals hides the later tables' rows for its code. */
static const struct event before_icelake[] = {
	{ 0x3c, 0x00, EXACT | CYCLES, 0, ONE(SIG_SLOTS) },
	{ 0x3c, 0x01, EXACT | EVENT_CRYSTAL, 0, ONE(SIG_SLOTS) },
	{ 0x3c, 0x02, EXACT | EVENT_CRYSTAL, 0, ONE(SIG_SLOTS) },
	{ 0x88, 0xff, EXACT, 0, BRANCHES(ANY_KIND) }, /* BR_INST_EXEC */
	{ 0x88, 0xe4, EXACT, 0, BRANCHES(INDIRECTS) },
	{ 0x89, 0xff, EXACT, 0, MISSED(ANY_KIND) }, /* BR_MISP_EXEC */
	{ 0x89, 0xe4, EXACT, 0, MISSED(INDIRECTS) },
	{ 0xa4 },
	BRANCH_PAIR(0x00, EXACT, ANY_KIND),
	BRANCH_PAIR(0x01, 0, CONDITIONALS),
	BRANCH_PAIR(0x02, 0, CALLS),
	BRANCH_PAIR(0x04, 0, ANY_KIND),
	BRANCH_PAIR(0x20, 0, NEAR_TAKEN),
	{ 0xc4, 0x08, 0, 0, BRANCHES(KIND(RETURN)) },
	{ 0xc4, 0x10, 0, 0, BRANCHES(KIND(NOT_TAKEN)) },
	{ 0xc4, 0x40, 0, 0, BRANCHES(KIND(FAR)) },
	{ 0 },
};

static const struct event haswell[] = {
	{ 0x0d, 0x03, EXACT | CYCLES, 1, RECOVERING },
	{ 0x14 },
	{ 0xa3, 0x04, EXACT | CYCLES, 4, NOT_EXECUTING | ONE(SIG_CORE_STALL) },
	{ 0xa3, 0x05, EXACT | CYCLES, 5, LOAD_STALLS(BEYOND(LEVEL_L2)) },
	{ 0xa3, 0x06, EXACT | CYCLES, 6, LOAD_STALLS(ANY_LEVEL) },
	{ 0xa3, 0x0c, EXACT | CYCLES, 12, LOAD_STALLS(BEYOND(LEVEL_L1)) },
	{ 0xa6 },
	{ 0xc7 },
	{ 0 },
};

static const struct event golden_cove[] = {
	{ 0x08 },
	{ 0x0d },
	{ 0x0e },
	{ 0x12, 0x02, 0, 0, ONE(SIG_LOAD_WALKS) },
	{ 0x13, 0x02, 0, 0, ONE(SIG_STORE_WALKS) },
	{ 0x14 },
	{ 0x2a, 0x01, EXACT | EVENT_OFFCORE, 0, ACCESSES(ANY_LEVEL) },
	{ 0x2b, 0x01, EXACT | EVENT_OFFCORE, 0, ACCESSES(ANY_LEVEL) },
	{ 0xad, 0x01, EXACT | CYCLES, 0, RECOVERING },
	{ 0xad, 0x01, EXACT | EVENT_EDGE, 1, FLUSHES },
	{ 0xad, 0x80, EXACT | CYCLES, 0, ONE(SIG_RESTEER) },
	{ 0xae, 0x01, 0, 0, ISSUED },
	{ 0xb0, 0x09, CYCLES, 0, ONE(SIG_DIVIDER_BUSY) },
	{ 0xb7 },
	{ 0xbb },
	{ 0xc2, 0x01, EXACT, 0, NOT_LIGHT },
	{ 0xc2, 0x02, EXACT, 0, RETIRING },
	{ 0xc2, 0x04, EXACT, 0, ONE(SIG_MICROCODE) },
	{ 0 },
};

static const struct event gracemont[] = {
	{ 0x0e, 0x00, EXACT, 0, ISSUED },
	{ 0x71, 0x00, EXACT, 0, FRONT_END }, /* TOPDOWN_FE_BOUND */
	{ 0x71, 0x08, 0, 0, ONE(SIG_FETCH_BANDWIDTH) },
	{ 0x71, 0x20, 0, 0, ONE(SIG_FETCH_MISS) },
	{ 0x71, 0x40, 0, 0, ONE(SIG_RESTEER) },
	{ 0x73, 0x00, EXACT, 0, BAD_SPECULATION }, /* TOPDOWN_BAD_SPECULATION */
	{ 0x73, 0x01, 0, 0, ONE(SIG_CLEAR) },
	{ 0x73, 0x04, 0, 0, MISPREDICT_SLOTS },
	{ 0x74, 0x00, EXACT, 0, BACK_END }, /* TOPDOWN_BE_BOUND */
	{ 0x74, 0x01, 0, 0, ONE(SIG_CORE_STALL) },
	{ 0x74, 0x02, 0, 0, ONE(SIG_STORE_STALL) },
	{ 0x74, 0x40, 0, 0, LOAD_STALLS(ANY_LEVEL) },
	{ 0x80, 0x02, EXACT, 0, ONE(SIG_FETCH_MISSES) },
	{ 0x80, 0x03, EXACT, 0, ONE(SIG_FETCHES) },
	{ 0xc2, 0x00, EXACT, 0, RETIRING },
	{ 0xc2, 0x01, EXACT, 0, ONE(SIG_MICROCODE) },
	BRANCH_PAIR(0x00, EXACT, ANY_KIND),
	BRANCH_PAIR(0x7e, EXACT, CONDITIONALS),
	BRANCH_PAIR(0xeb, EXACT, INDIRECTS),
	BRANCH_PAIR(0xf7, EXACT, KIND(RETURN)),
	BRANCH_PAIR(0xfb, EXACT, KIND(INDIRECT_CALL)),
	BRANCH_PAIR(0xfe, EXACT, KIND(CONDITIONAL)),
	{ 0xc4, 0xbf, EXACT, 0, BRANCHES(KIND(FAR)) },
	{ 0xc4, 0xc0, EXACT, 0, BRANCHES(NEAR_TAKEN) },
	{ 0xc4, 0xf9, EXACT, 0, BRANCHES(CALLS) },
	{ 0xc4, 0xfd, EXACT, 0, BRANCHES(KIND(CALL)) },
	{ 0xc5, 0x80, EXACT, 0, MISSED(NEAR_TAKEN) },
	{ 0xd0, 0x05, EXACT, 0, ONE(SIG_SLOW_LOADS) }, /* MEM_UOPS_RETIRED */
	{ 0xd0, 0x06, EXACT, 0, STORES(ANY_LEVEL) },
	{ 0xd0, 0x21, EXACT, 0, ONE(SIG_LOCKED) },
	{ 0xd0, 0x81, 0, 0, LOADS(ANY_LEVEL) },
	{ 0xd0, 0x82, 0, 0, STORES(ANY_LEVEL) },
	{ 0xd1, 0x02, 0, 0, LOADS(FLAG(LEVEL_L2)) }, /* MEM_LOAD_UOPS_RETIRED */
	{ 0xd1, 0x04, 0, 0, LOADS(L3_HIT) },
	{ 0xd1, 0x80, 0, 0, LOADS(FLAG(LEVEL_DRAM)) },
	{ 0 },
};

/* The first rule that matches decides. */
static const struct constraint haswell_constraints[] = {
	{ 0x48, 0x48, 0x01, 0x04 }, { 0xa3, 0xa3, 0x08, 0x04 },	     { 0xa3, 0xa3, 0x0c, 0x04 },
	{ 0xc0, 0xc0, 0x01, 0x02 }, { 0xcd, 0xcd, ANY_UMASK, 0x0f }, { 0 },
};

static const struct constraint skylake_constraints[] = {
	{ 0xc0, 0xc0, 0x01, 0x02 },
	{ 0 },
};

static const struct constraint icelake_constraints[] = {
	{ 0x03, 0x0a, ANY_UMASK, 0x0f }, { 0x1f, 0x28, ANY_UMASK, 0x0f },
	{ 0x48, 0x56, ANY_UMASK, 0x0f }, { 0x60, 0x8b, ANY_UMASK, 0x0f },
	{ 0xa3, 0xa3, 0x04, 0xff },	 { 0xa3, 0xa3, 0x14, 0xff },
	{ 0xa3, 0xa3, ANY_UMASK, 0x0f }, { 0xb7, 0xbd, ANY_UMASK, 0x0f },
	{ 0xd0, 0xe6, ANY_UMASK, 0x0f }, { 0 },
};

static const struct constraint golden_cove_constraints[] = {
	{ 0x2e, 0x2e, ANY_UMASK, 0xff },
	{ 0x3c, 0x3c, ANY_UMASK, 0xff },
	{ 0x01, 0x8f, ANY_UMASK, 0x0f },
	{ 0xa4, 0xa4, 0x04, 0x01 },
	{ 0xa4, 0xa4, 0x08, 0x01 },
	{ 0xcd, 0xcd, 0x01, 0xfe },
	{ 0xcd, 0xcd, 0x02, 0x01 },
	{ 0xd0, 0xdf, ANY_UMASK, 0x0f },
	{ 0 },
};

static const struct constraint lion_cove_constraints[] = {
	{ 0x2a, 0x2b, ANY_UMASK, 0x0f },
	{ 0x48, 0x48, 0x01, 0x04 },
	{ 0xa3, 0xa3, 0x0c, 0x04 },
	{ 0xa4, 0xa4, 0x04, 0x01 },
	{ 0xa4, 0xa4, 0x08, 0x01 },
	{ 0xa4, 0xa4, 0x10, 0x08 },
	{ 0xb1, 0xb1, 0x01, 0x08 },
	{ 0xcd, 0xcd, 0x01, 0x3fc },
	{ 0xcd, 0xcd, 0x02, 0x03 },
	{ 0xd0, 0xdf, ANY_UMASK, 0x0f },
	{ 0 },
};

static const struct constraint gracemont_constraints[] = {
	{ 0xd0, 0xd0, 0x05, 0x03 },
	{ 0 },
};

const struct event_set haswell_events = {
	{ haswell, before_icelake, big_cores, every_core },
	haswell_constraints,
};
const struct event_set skylake_events = {
	{ before_icelake, big_cores, every_core },
	skylake_constraints,
};
const struct event_set icelake_events = { { big_cores, every_core }, icelake_constraints };
const struct event_set golden_cove_events = {
	{ golden_cove, big_cores, every_core },
	golden_cove_constraints,
};
const struct event_set lion_cove_events = {
	{ golden_cove, big_cores, every_core },
	lion_cove_constraints,
};
const struct event_set gracemont_events = { { gracemont, every_core }, gracemont_constraints };
