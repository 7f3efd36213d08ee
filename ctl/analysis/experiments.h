// SPDX-License-Identifier: GPL-2.0-only
// A loop's model from timing it on this CPU.
#pragma once

#include "analysis/model.h"
#include "probe/latency.h"

// All zeros is a new one.
struct laboratory {
	struct stopwatch stopwatch;
	struct latencies latencies;
};

// How much to find out. The rest stays as the table has it.
enum depth {
	DEPTH_CYCLES,
	DEPTH_LIMIT,   // the chain and the throughput too
	DEPTH_VERDICT, // and the busiest unit, if it is the limit
	DEPTH_ALL,
};

// `loop` and the path's latencies come from the table, and are corrected. Returns NULL, or why
// nothing was changed.
const char *experiments_run(struct laboratory *laboratory, struct loop_model *loop,
			    const struct core_speeds *core, const struct flow *flow,
			    step_list *path, enum depth depth);
void laboratory_free(struct laboratory *laboratory);
