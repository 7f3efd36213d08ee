// SPDX-License-Identifier: GPL-2.0-only
/* What AMD's events count. Names are those of Linux's tables. */
#include "events.h"

#define EXACT EVENT_EXACT
#define CYCLES EVENT_CYCLES
#define FILLS(code)                                                                             \
	{ code, 0x01, 0, 0, ACCESSES(FLAG(LEVEL_L2)) }, { code, 0x02, 0, 0, ACCESSES(L3_HIT) }, \
	{                                                                                       \
		code, 0x08, 0, 0, ACCESSES(FLAG(LEVEL_DRAM))                                    \
	}
/* Each half of this event's unit mask is a number, not a set of bits. */
#define FP_TYPE(number, kinds)                                                  \
	{ 0x0a, number, EXACT, 0, SOME(SIG_FP_SCALAR, kinds) },                 \
		{ 0x0a, (number) << 4, EXACT, 0, SOME(SIG_FP_VECTOR, kinds) },  \
	{                                                                       \
		0x0a, (number)*0x11, EXACT, 0,                                  \
			SOME(SIG_FP_SCALAR, kinds) | SOME(SIG_FP_VECTOR, kinds) \
	}

static const struct event every_zen[] = {
	{ 0x03, 0x01, 0, 0,
	  SOME(SIG_FLOPS, FLAG(FP_ADD) | FLAG(FP_SUBTRACT)) }, /* fp_ret_sse_avx */
	{ 0x03, 0x02, 0, 0, ONE(SIG_FLOPS + FP_MULTIPLY) },
	{ 0x03, 0x04, 0, 0, SOME(SIG_FLOPS, FLAG(FP_DIVIDE) | FLAG(FP_ROOT)) },
	{ 0x03, 0x08, 0, 0, ONE(SIG_FLOPS + FP_FMA) },
	{ 0x29, 0x01, 0, 0, LOADS(ANY_LEVEL) }, /* ls_dispatch */
	{ 0x29, 0x02, 0, 0, STORES(ANY_LEVEL) },
	{ 0x40, 0x00, 0, 0, ACCESSES(ANY_LEVEL) },     /* ls_dc_accesses */
	{ 0x41, 0x01, 0, 0, LOADS(BEYOND(LEVEL_L1)) }, /* ls_mab_alloc */
	{ 0x41, 0x02, 0, 0, STORES(BEYOND(LEVEL_L1)) },
	FILLS(0x43), /* ls_dmnd_fills_from_sys */
	{ 0x45, 0x10, 0, 0, ONE(SIG_LOAD_WALKS) | ONE(SIG_STORE_WALKS) }, /* ls_l1_d_tlb_miss */
	{ 0x60, 0x80, 0, 0, LOADS(BEYOND(LEVEL_L1)) },			  /* l2_request_g1 */
	{ 0x60, 0x40, 0, 0, STORES(BEYOND(LEVEL_L1)) },
	{ 0x60, 0x10, 0, 0, ONE(SIG_FETCH_MISSES) },
	{ 0x64, 0x02, 0, 0, ONE(SIG_FETCH_MISSES) }, /* l2_cache_req_stat */
	{ 0x64, 0x08, 0, 0, ACCESSES(BEYOND(LEVEL_L2)) },
	{ 0x64, 0x10, 0, 0, STORES(FLAG(LEVEL_L2)) },
	{ 0x64, 0x40, 0, 0, LOADS(FLAG(LEVEL_L2)) },
	{ 0x76, 0x00, CYCLES, 0, ONE(SIG_SLOTS) }, /* ls_not_halted_cyc */
	{ 0x80, 0x00, 0, 0, ONE(SIG_FETCHES) },	   /* ic_fw32 */
	{ 0x81, 0x00, 0, 0, ONE(SIG_FETCH_MISSES) },
	{ 0x87, 0x01, CYCLES, 0, BACK_END }, /* ic_fetch_stall */
	{ 0x87, 0x02, CYCLES, 0, FETCH_LATENCY },
	{ 0xa9, 0x00, CYCLES, 0, FETCH_LATENCY }, /* de_op_queue_empty */
	/* Recovery has no event of its own here, so its slots pass for wrong-path ops. */
	{ 0xaa, 0x01, 0, 0, NOT_LIGHT }, /* de_src_op_disp */
	{ 0xaa, 0x02, 0, 0, ONE(SIG_LIGHT) | BAD_SPECULATION },
	{ 0xae, 0x02, CYCLES, 0, LOAD_STALLS(ANY_LEVEL) }, /* dispatch token stalls */
	{ 0xae, 0x04, CYCLES, 0, ONE(SIG_STORE_STALL) },
	{ 0xaf, 0x01, CYCLES, 0, ONE(SIG_CORE_STALL) },
	{ 0xc0, 0x00, 0, 0, ONE(SIG_INSTRUCTIONS) }, /* ex_ret_* */
	{ 0xc1, 0x00, 0, 0, RETIRING },
	{ 0xc2, 0x00, 0, 0, BRANCHES(ANY_KIND) },
	{ 0xc3, 0x00, 0, 0, MISSED(ANY_KIND) },
	{ 0xc4, 0x00, 0, 0, BRANCHES(TAKEN) },
	{ 0xc5, 0x00, 0, 0, MISSED(TAKEN) },
	{ 0xc6, 0x00, 0, 0, BRANCHES(KIND(FAR)) },
	{ 0xc8, 0x00, 0, 0, BRANCHES(KIND(RETURN)) },
	{ 0xc9, 0x00, 0, 0, MISSED(KIND(RETURN)) },
	{ 0xca, 0x00, 0, 0, MISSED(INDIRECTS) },
	{ 0xd1, 0x00, 0, 0, BRANCHES(CONDITIONALS) },
	{ 0xd3, 0x00, CYCLES, 0, ONE(SIG_DIVIDER_BUSY) }, /* ex_div_* */
	{ 0xd4, 0x00, 0, 0, ONE(SIG_DIVIDES) },
	{ 0x1d0, 0x00, 0, 0, ONE(SIG_FUSED) },
	{ 0 },
};

static const struct event since_zen3[] = {
	FILLS(0x44),				       /* ls_any_fills_from_sys */
	{ 0x5f, 0x00, CYCLES, 0, ONE(SIG_MISS_WAIT) }, /* ls_alloc_mab_count */
	{ 0xcc, 0x00, 0, 0, BRANCHES(INDIRECTS) },
	{ 0x18e, 0x18, EXACT, 0, ONE(SIG_FETCH_MISSES) }, /* ic_tag_hit_miss */
	{ 0x18e, 0x1f, EXACT, 0, ONE(SIG_FETCHES) },
	{ 0 },
};

static const struct event since_zen4[] = {
	FP_TYPE(0x1, FLAG(FP_ADD)), /* fp_ops_retired_by_type */
	FP_TYPE(0x2, FLAG(FP_SUBTRACT)),
	FP_TYPE(0x3, FLAG(FP_MULTIPLY)),
	FP_TYPE(0x4, FLAG(FP_FMA)),
	FP_TYPE(0x5, FLAG(FP_DIVIDE)),
	FP_TYPE(0x6, FLAG(FP_ROOT)),
	FP_TYPE(0xf, LOW_BITS(FP_KINDS)),
	{ 0x96, 0x00, 0, 0, ONE(SIG_CLEARS) }, /* resyncs_or_nc_redirects */
	{ 0xd6, 0x01, EXACT | CYCLES, 0, FETCH_LATENCY | BAD_SPECULATION }, /* ex_no_retire */
	{ 0xd6, 0x02, EXACT | CYCLES, 0, BACK_END },
	{ 0xd6, 0xa2, EXACT | CYCLES, 0, MEMORY_BOUND },
	{ 0x120, 0x01, EVENT_REFERENCE, 0, ONE(SIG_SLOTS) }, /* ls_not_halted_p0_cyc */
	{ 0x1a0, 0x01, EXACT, 0, FRONT_END },		     /* de_no_dispatch_per_slot */
	{ 0x1a0, 0x1e, EXACT, 0, BACK_END },
	{ 0x1c2, 0x00, 0, 0, ONE(SIG_MICROCODE) }, /* ex_ret_ucode_ops */
	{ 0 },
};

static const struct event zen5[] = {
	{ 0x96 },
	{ 0x9f, 0x01, 0, 0, ONE(SIG_CLEARS) }, /* bp_redirects */
	{ 0x9f, 0x02, 0, 0, MISSED(ANY_KIND) },
	{ 0 },
};

const struct event_set zen2_events = { .tables = { every_zen } };
const struct event_set zen3_events = { .tables = { since_zen3, every_zen } };
const struct event_set zen4_events = { .tables = { since_zen4, since_zen3, every_zen } };
const struct event_set zen5_events = { .tables = { zen5, since_zen4, since_zen3, every_zen } };
