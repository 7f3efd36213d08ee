// SPDX-License-Identifier: GPL-2.0-only
// An inner loop of a few trips, such as a filter's, may start its chain afresh each time that it is
// entered. The core then works on several entries at once, and the chain never sets the pace. So
// the loop around it is modelled too, with its short inner loops written out, and the inner one
// gets the share of those cycles that it has of the instructions.
#include "analysis/overlap.h"

#include <math.h>

#include "analysis/estimate.h"
#include "analysis/trips.h"

// With more trips than this, no core's window reaches the next entry soon enough to matter.
#define MAX_TRIPS 64
// Instructions that can wait at once. Only the table needs this, and it fits Zen 5.
#define WINDOW 200
// Less than this is within the error of the two figures.
#define MIN_OVERLAP 1.15

// Marks the loops inside `outer` that go round few times in one of its iterations.
static bool *find_short_loops(const struct flow *flow, uint32_t outer,
			      const struct block_count *counts)
{
	double most = MAX_TRIPS * trips_iterations(flow, outer, counts).executions;
	bool *is_short = allocate(flow->loops.count, sizeof(*is_short));

	for (uint32_t i = outer; i--;) {
		uint32_t around = flow->loops.at[i].outer;

		is_short[i] = around != FLOW_NONE && (around == outer || is_short[around]) &&
			      trips_iterations(flow, i, counts).executions <= most;
	}
	return is_short;
}

void overlap_correct(struct model *model, struct loop_model *loop, const struct flow *flow,
		     uint32_t inner, const struct block_count *counts, const double *times)
{
	uint32_t outer = flow->loops.at[inner].outer, header = flow->loops.at[inner].header;
	double own = 0, inlined = 0, all = 0, trips = 0, cycles;
	step_list path = { 0 };
	bool timed = loop->measured, *is_short;

	if (loop->limit == MODEL_THROUGHPUT || outer == FLOW_NONE)
		return;
	is_short = find_short_loops(flow, outer, counts);
	if (is_short[inner])
		path_find_nest(&path, flow, outer, is_short, counts, times);
	free(is_short);
	vec_for_each(step, &path) {
		uint32_t block = flow->instructions.at[step->instruction].block;

		all += step->opaque ? 0 : step->share;
		inlined += step->opaque || flow->blocks.at[block].loop == outer ? 0 : step->share;
		own += flow->blocks.at[block].loop == inner ? step->share : 0;
		trips += step->instruction == flow->blocks.at[header].first ? step->share : 0;
	}
	cycles = trips > 0 ? model_cycles(model, flow, &path, &timed) * own / inlined / trips : NAN;
	if (!timed && trips > 0)
		cycles = fmax(cycles, loop->cycles * own / WINDOW);
	vec_free(&path);
	if (!(cycles * MIN_OVERLAP < loop->cycles))
		return;
	loop->cycles = cycles *= inlined / all;
	loop->throughput_cycles = fmin(loop->throughput_cycles, cycles);
	loop->relieved_cycles = fmin(loop->relieved_cycles, cycles);
	loop->chain.siblings = fmax(loop->chain.siblings, round(loop->chain.cycles / cycles));
	loop->overlaps = true;
	estimate_limit(loop);
}
