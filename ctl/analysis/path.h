// SPDX-License-Identifier: GPL-2.0-only
// The instructions of an iteration of a loop, each with the share of iterations that run it.
#pragma once

#include "analysis/code.h"
#include "analysis/dataflow.h"

// `loop` may be FLOW_NONE, for a pass through the function. `counts` and `times` are by block; the
// times serve where executions are unknown. The path comes traced, or empty if it is too long.
void path_find(step_list *path, const struct flow *flow, uint32_t loop,
	       const struct block_count *counts, const double *times);
