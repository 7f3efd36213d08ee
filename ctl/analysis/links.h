// SPDX-License-Identifier: GPL-2.0-only
// The latencies of a chain's links on this CPU.
#pragma once

#include "analysis/model.h"
#include "analysis/stage.h"
#include "probe/latency.h"

// Times the latencies of the stage's path, and finds the chain again. Sets `timed` for each step
// whose own latency is then beyond doubt.
void links_time(struct chain *chain, step_list *path, bool *timed, const struct stage *stage,
		struct latencies *known, struct stopwatch *stopwatch);
// Makes the other latencies agree with the loop's cycles and limit.
void links_fit(struct loop_model *loop, const struct flow *flow, step_list *path,
	       const bool *timed);
