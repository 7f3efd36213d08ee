// SPDX-License-Identifier: GPL-2.0-only
// Lays a loop's blocks end to end, each after those that lead to it.
#include "analysis/path.h"

#include <math.h>

#include "analysis/trips.h"

// Shares of the iterations: a block belongs to a typical one, or counts as part of every one.
#define TYPICAL_SHARE 0.4
#define WHOLE_SHARE 0.75

struct evidence {
	const struct block_count *counts;
	const double *times;
	uint32_t header;
	double passes; // not always the header's count
	double time;
};

// Without counts, all blocks that took time run in every pass.
static double share_of(const struct flow *flow, const struct evidence *seen, uint32_t block)
{
	uint32_t target = flow_target(flow, flow_at(flow, flow->blocks.at[block].end - 1));
	double share = seen->counts[block].executions / seen->passes;

	if (isnan(share))
		return block == seen->header || target == flow->blocks.at[seen->header].first ||
		       seen->times[block] > seen->time / 100;
	// A short inner loop that has joined this one runs several times a pass.
	return share < WHOLE_SHARE || share > 1 / WHOLE_SHARE ? share : 1;
}

void path_find(step_list *path, const struct flow *flow, uint32_t loop,
	       const struct block_count *counts, const double *times)
{
	struct evidence seen = { counts, times, loop == FLOW_NONE ? 0 : flow->loops.at[loop].header,
				 trips_iterations(flow, loop, counts).executions };

	for (size_t i = 0; i < flow->blocks.count; i++)
		seen.time += flow->blocks.at[i].loop == loop ? times[i] : 0;
	vec_for_each(index, &flow->order) {
		const struct block *block = &flow->blocks.at[*index];
		struct step step = { .opaque = block->loop != loop };

		if (step.opaque && flow_loop_within(flow, loop, *index) == FLOW_NONE)
			continue;
		step.share = share_of(flow, &seen, *index);
		for (step.instruction = block->first;
		     step.share >= TYPICAL_SHARE && step.instruction < block->end;
		     step.instruction++)
			vec_push(path, step);
		if (path->count > MAX_PATH_STEPS) {
			path->count = 0;
			return;
		}
	}
	dataflow_trace(path, flow, loop != FLOW_NONE);
}
