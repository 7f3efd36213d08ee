// SPDX-License-Identifier: GPL-2.0-only
// Tells the loops that go round from those that only look like loops.
#pragma once

#include "analysis/code.h"

// Gives the blocks of loops that hardly go round to the loop around them. `counts` are by block.
void trips_merge_loops(struct flow *flow, const struct block_count *counts);
// In all. Of FLOW_NONE, the calls of the function.
struct block_count trips_iterations(const struct flow *flow, uint32_t loop,
				    const struct block_count *counts);
