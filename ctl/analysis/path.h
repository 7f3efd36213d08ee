// SPDX-License-Identifier: GPL-2.0-only
// The instructions of an iteration of a loop, each with the share of iterations that run it.
#pragma once

#include "analysis/code.h"
#include "analysis/dataflow.h"

// `loop` may be FLOW_NONE, for a pass through the function. `counts` and `times` are by block; the
// times serve where executions are unknown. The path comes traced, or empty if it is too long.
void path_find(step_list *path, const struct flow *flow, uint32_t loop,
	       const struct block_count *counts, const double *times);
// The same with each trip of some inner loops written out: those that `inlined`, by loop, marks.
void path_find_nest(step_list *path, const struct flow *flow, uint32_t loop, const bool *inlined,
		    const struct block_count *counts, const double *times);
// Whether the step is a branch that does not fall through.
bool step_is_taken(const step_list *path, const struct flow *flow, size_t index);
