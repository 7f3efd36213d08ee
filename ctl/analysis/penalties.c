// SPDX-License-Identifier: GPL-2.0-only
// A misprediction costs the time until its branch is resolved, and then that of refilling the
// pipeline. Where branch records have timed it, that figure stands. Otherwise the first part is the
// branch's lag: how long after it is issued its inputs arrive, when the path is issued at its pace
// and each instruction takes its latency. The lag is found twice, with the loads' measured
// latencies and with hits, since the difference goes away when either cause is cured.
#include "analysis/penalties.h"

#include <math.h>

#include "analysis/branch_table.h"
#include "analysis/stalls.h"

struct moment {
	double done[2]; // with hits, and with the measured latencies
	bool on_chain, follows_chain;
};

struct lag {
	double cycles[2]; // likewise
	bool follows_chain;
};

static double latency_of(const struct annotation *annotation, const struct step *step,
			 bool measured)
{
	const struct instruction *is = flow_at(&annotation->flow, step->instruction);
	double load = measured ? stalls_fetch_latency(annotation, step->instruction) : NAN;

	return step->latency + (is->loads ? fmax(load, step->load_latency) : 0);
}

static void mark_chain(struct moment *moments, const step_list *path, const struct chain *chain,
		       size_t instructions)
{
	bool *linked = allocate(instructions, sizeof(*linked));

	vec_for_each(link, &chain->links)
		linked[link->instruction] = true;
	// Twice, for what the next iteration takes from this one.
	for (size_t i = 0; i < 2 * path->count; i++) {
		const struct step *step = &path->at[i % path->count];
		struct moment *moment = &moments[i % path->count];

		moment->follows_chain |= moment->on_chain = linked[step->instruction];
		for (size_t j = 0; j < step->input_count; j++)
			moment->follows_chain |= moments[step->inputs[j].step].follows_chain;
	}
	free(linked);
}

// The chain's own latencies are counted as the chain.
static void follow(struct lag *lags, struct moment *moments, const struct annotation *annotation,
		   const step_list *path, double pace, bool measured)
{
	double now = 0, steps = 0;

	vec_for_each(step, path)
		steps += step->opaque ? 0 : step->share;
	vec_for_each(step, path) {
		struct moment *moment = &moments[step - path->at];
		double share = step->share * path_iterations(path);
		double done = now, misses = annotation->instructions[step->instruction].mispredicts;

		if (step->opaque)
			continue;
		for (size_t j = 0; j < step->input_count; j++) {
			if (!step->inputs[j].carried)
				done = fmax(done, moments[step->inputs[j].step].done[measured]);
		}
		done = moment->on_chain ? now : done + latency_of(annotation, step, measured);
		moment->done[measured] = done;
		lags[step->instruction].cycles[measured] = done - now;
		lags[step->instruction].follows_chain = moment->follows_chain;
		// Later branches wait the less for what this one has waited for.
		if (misses > 0)
			now += share * (done - now + ASSUMED_PENALTY) *
			       fmin(misses / annotation_executions(annotation, step->instruction),
				    1);
		now += share * pace / steps;
	}
}

// Returns the cycles.
static double add_branch(struct tab *tab, const struct annotation *annotation, uint32_t index,
			 const struct lag *lag)
{
	const struct annotated_instruction *seen = &annotation->instructions[index];
	double penalty = ASSUMED_PENALTY + lag->cycles[1], quick = ASSUMED_PENALTY + lag->cycles[0];

	// A predicted branch's record holds waits for memory too, which can even hide the refill.
	if (!isnan(seen->penalty)) {
		double exposed = penalty - quick;

		quick = fmax(seen->penalty - exposed,
			     fmin(fmax(seen->penalty, ASSUMED_PENALTY), quick));
		penalty = quick + exposed;
		tab->timed_mispredicts += seen->mispredicts * seen->penalty;
	}
	tab->branch_misses += seen->mispredicts;
	tab->mispredicts += seen->mispredicts * penalty;
	tab->quick_mispredicts += seen->mispredicts * quick;
	tab_blame(tab, CAUSE_MISPREDICTIONS, seen->mispredicts * penalty, annotation, index, NULL);
	return seen->mispredicts * penalty;
}

bool penalties_add(struct tab *tab, const struct annotation *annotation,
		   const struct region *region, const step_list *path, double pace,
		   const struct chain *chain)
{
	struct lag *lags = allocate(annotation->flow.instructions.count, sizeof(*lags));
	struct moment *moments = allocate(path->count + 1, sizeof(*moments));
	double balance = 0;

	if (chain)
		mark_chain(moments, path, chain, annotation->flow.instructions.count);
	follow(lags, moments, annotation, path, pace, false);
	follow(lags, moments, annotation, path, pace, true);
	vec_for_each(index, &region->instructions) {
		if (annotation->instructions[*index].mispredicts > 0)
			balance += add_branch(tab, annotation, *index, &lags[*index]) *
				   (lags[*index].follows_chain ? 1 : -1);
	}
	free(moments);
	free(lags);
	return balance > 0;
}
