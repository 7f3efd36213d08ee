// SPDX-License-Identifier: GPL-2.0-only
/* The cost model: an out-of-order core reduced to a clock, ready times and a window. */
#pragma once

#include "block.h"
#include "cache.h"
#include "predictor.h"

#define FORWARDED_STORES 256
#define FILL_BUFFERS 16

/* One execution of a block. */
struct run {
	struct block *block;
	u64 pc;
	unsigned int retired;
	bool in_nmi;
	bool repeats; /* it ends in a string instruction that has more to do */
	u64 virtual[BLOCK_MAX_ADDRESSES];
	u64 physical[BLOCK_MAX_ADDRESSES]; /* 0 where unknown */
};

struct access {
	u64 virtual;
	u64 physical;
	u16 latency; /* in cycles */
	struct lookup lookup;
};

/* Data that a later load of the same address, or line, must wait for. */
struct awaited {
	u64 key;
	u64 ready;
};

/* All times are in issue slots, of which a cycle has width. */
struct pipeline {
	u64 signals[SIGNALS];
	u64 ready[REGISTERS];
	unsigned int cpu;
	unsigned int width;
	const struct timings *timings;
	unsigned int slow_load; /* loads of more cycles than this count as slow */
	bool contended;		/* met a line that another core had modified */
	bool cleared;

	/* The latest instruction, for precise samples. */
	u64 completion;
	struct access load;
	struct access store;

	u64 shadow;
	u64 shadow_end;
	u64 divider_free;
	u64 memory_free;
	u64 last_taken;
	u64 last_line;
	struct awaited stores[FORWARDED_STORES];
	struct awaited fills[FILL_BUFFERS];
	struct predictor predictor;
};

static inline u64 pipeline_cycles(const struct pipeline *core)
{
	return core->signals[SIG_SLOTS] / core->width;
}

/* In cycles. */
static inline unsigned int pipeline_delay(const struct pipeline *core, const struct op *op)
{
	return core->timings->delays[op->delay];
}

/* Retires the block's instructions from run->retired up to, but not including, end. */
void pipeline_execute(struct pipeline *core, struct run *run, unsigned int end);
/* In place of executing and resolving: counts the instructions, and no other event.
 */
void pipeline_hurry(struct pipeline *core, struct run *run, unsigned int end);
/* Resolves the branch that was just executed, setting branch->mispredicted. */
void pipeline_resolve(struct pipeline *core, struct branch *branch);
