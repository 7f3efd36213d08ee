// SPDX-License-Identifier: GPL-2.0-only
// Links are timed one by one where an instruction can feed itself. The others, such as loads,
// forwarded stores and divisions, depend on their surroundings: a store may be renamed away, or
// fail to forward. They share what is left of the loop's cycles, in the table's proportions.
#include "analysis/links.h"

#include <math.h>

// Scaling one chain may bring out another.
#define FITTING_ROUNDS 3
#define CLOSE_ENOUGH 0.03
#define LATENCY_STEPS 4 // in a cycle; timings are no finer

static void find_again(struct chain *chain, const struct flow *flow, const step_list *path)
{
	vec_free(&chain->links);
	chain_find(chain, path, flow, NULL);
}

void links_time(struct chain *chain, step_list *path, bool *timed, const struct stage *stage,
		struct latencies *known, struct stopwatch *stopwatch)
{
	for (size_t i = 0; i < stage->probe.steps.count; i++) {
		const struct probe_step *probed = &stage->probe.steps.at[i];
		struct step *step = &path->at[stage->sources.at[i]];
		enum work work = probed->is->arithmetic.work;
		double cycles = NAN;

		if (step->cyclic && work != WORK_NONE)
			cycles = latency_of(known, stopwatch, probed->is, probed->code,
					    step->latency);
		if (!isnan(cycles))
			step->latency = cycles;
		timed[step - path->at] = !isnan(cycles) || work == WORK_NONE || work == WORK_SIMPLE;
	}
	find_again(chain, stage->flow, path);
}

static float scaled(float latency, double scale)
{
	return round(latency * scale * LATENCY_STEPS) / LATENCY_STEPS;
}

// All of them, if `timed` is NULL.
static void scale_latencies(step_list *path, const bool *timed, double scale)
{
	vec_for_each(step, path) {
		if (!step->cyclic)
			continue;
		step->load_latency = scaled(step->load_latency, scale);
		step->forward_latency = scaled(step->forward_latency, scale);
		if (!timed || !timed[step - path->at])
			step->latency = scaled(step->latency, scale);
	}
}

// The cycles of the chain that were not timed.
static double doubtful_cycles(const struct chain *chain, const step_list *path, const bool *timed)
{
	double cycles = 0;

	vec_for_each(link, &chain->links) {
		const struct step *step = &path->at[link->step];
		double load = link->route == ROUTE_MEMORY    ? step->forward_latency
			      : link->route == ROUTE_ADDRESS ? step->load_latency
							     : 0;

		if (link->cycles > 0)
			cycles += link->cycles *
				  (timed[link->step] ? load / (load + step->latency) : 1);
	}
	return cycles / chain->iterations;
}

// No chain is slower than its loop, and one that is the limit is as slow.
void links_fit(struct loop_model *loop, const struct flow *flow, step_list *path, const bool *timed)
{
	for (int round = 0; round < FITTING_ROUNDS && loop->chain.links.count; round++) {
		double doubtful = doubtful_cycles(&loop->chain, path, timed);
		double missing = loop->cycles - loop->chain.cycles;

		if (fabs(missing) < CLOSE_ENOUGH * loop->cycles ||
		    (missing > 0 && (loop->limit == MODEL_THROUGHPUT || !(doubtful > 0))))
			return;
		if (doubtful > 0)
			scale_latencies(path, timed, fmax(1 + missing / doubtful, 0));
		else
			scale_latencies(path, NULL, loop->cycles / loop->chain.cycles);
		find_again(&loop->chain, flow, path);
	}
}
