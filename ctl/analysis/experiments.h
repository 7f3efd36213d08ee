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

// `loop` and the path's latencies come from the table, and are corrected. Without `thorough`, a
// loop that a chain limits keeps the table's busiest unit. Returns NULL, or why nothing was
// changed.
const char *experiments_run(struct laboratory *laboratory, struct loop_model *loop,
			    const struct core_speeds *core, const struct flow *flow,
			    step_list *path, bool thorough);
void laboratory_free(struct laboratory *laboratory);
