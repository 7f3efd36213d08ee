// SPDX-License-Identifier: GPL-2.0-only
// An indirect branch is advised on by its targets, and by how well the branches before it give them
// away. A conditional is advised on by the code around it: one that leaves a loop misses for its
// trip count; one that only skips or chooses between a few instructions can become arithmetic; and
// any other needs its data in order.
#include "analysis/branch_advice.h"

#include <math.h>

#include "symbols/flow.h"

#define MISS_RATE_OF_NOTE 0.05
#define DOMINANT_SHARE 0.75
#define SORTABLE_TARGETS 8
// Of the lost cycles. This bounds how many functions are decoded.
#define COST_OF_NOTE 0.005
// One miss in a longer loop costs under a cycle an iteration.
#define MAX_TRIPS 32
#define MIN_TRIPS 1.5
// Of a loop's ends. With fewer missed, the trip count is mostly foreseen.
#define MIN_MISSED_ENDS 0.25
// Running both arms must cost less than a miss does now and then.
#define MAX_ARM 10
#define MAX_ARMS 14

static const char *advise_indirect(const struct branch_site *site)
{
	double dominant = site->targets.at[0].share, covered = 0;

	for (size_t i = 0; i < site->targets.count && i < SORTABLE_TARGETS; i++)
		covered += site->targets.at[i].share;
	if (site->retpoline && dominant >= DOMINANT_SHARE)
		return "A retpoline misses by design: test for the dominant target and call it directly.";
	if (site->retpoline)
		return "A retpoline misses by design: turn the common targets into direct calls.";
	if (dominant >= DOMINANT_SHARE)
		return "Guard the dominant target: test for it and call it directly, so that it can be inlined.";
	if (1 - site->predictability < site->miss_rate / 2)
		return "The target follows a pattern that this CPU does not keep up with: give each case a dispatch of its own.";
	if (covered >= 0.9)
		return "Sort or group the work by type, so that the same target comes many times in a row.";
	if (isnan(site->predictability))
		return "Dispatch less often, or do more per dispatch.";
	return "Nothing will help the predictor here: dispatch less often, or do more per dispatch.";
}

// The instructions that run from `index` on, for as long as running them needlessly would be cheap.
// The last is the one that ends this.
static size_t follow_arm(const struct flow *flow, uint32_t index, uint32_t arm[MAX_ARM])
{
	size_t count = 0;

	while (count < MAX_ARM && index < flow->instructions.count) {
		const struct instruction *is = flow_at(flow, index);

		arm[count++] = index;
		if (is->locked || (is->branch && is->branch != BRANCH_JUMP))
			break;
		index = is->branch ? flow_target(flow, is) : index + 1;
	}
	return count;
}

// Compilers copy a short tail into both arms, which then end alike without meeting.
static bool end_alike(const struct flow *flow, uint32_t a, uint32_t b)
{
	const struct instruction *x = flow_at(flow, a), *y = flow_at(flow, b);

	if (x->branch != y->branch || x->branch != BRANCH_CONDITIONAL)
		return x->branch == BRANCH_RETURN && y->branch == BRANCH_RETURN;
	return x->target == y->target || x->target == y->address + y->length ||
	       y->target == x->address + x->length;
}

static bool has_short_arms(const struct flow *flow, uint32_t branch)
{
	uint32_t fell[MAX_ARM], taken[MAX_ARM];
	size_t fell_count = follow_arm(flow, branch + 1, fell);
	size_t taken_count = follow_arm(flow, flow_target(flow, flow_at(flow, branch)), taken);

	for (size_t i = 0; i < fell_count; i++) {
		for (size_t j = 0; j < taken_count && i + j <= MAX_ARMS; j++) {
			if (fell[i] == taken[j] || end_alike(flow, fell[i], taken[j]))
				return true;
		}
	}
	return false;
}

static bool is_inside(const struct flow *flow, uint32_t loop, uint32_t index)
{
	return index < flow->instructions.count &&
	       flow_loop_within(flow, loop, flow->instructions.at[index].block) != FLOW_NONE;
}

// The share of its executions on which the branch leaves its loop, or NaN if neither way does.
static double leaving_share(const struct flow *flow, uint32_t branch,
			    const struct branch_site *site)
{
	uint32_t loop = flow->blocks.at[flow->instructions.at[branch].block].loop;

	if (loop == FLOW_NONE)
		return NAN;
	if (!is_inside(flow, loop, branch + 1))
		return site->fell_share;
	return is_inside(flow, loop, flow_target(flow, flow_at(flow, branch)))
		       ? NAN
		       : 1 - site->fell_share;
}

static const char *advise_conditional(struct branch_site *site, const struct flow *flow,
				      uint32_t branch)
{
	bool decoded = branch < flow->instructions.count;
	double leaving = decoded ? leaving_share(flow, branch, site) : NAN;

	if (leaving * MAX_TRIPS >= 1 && leaving * MIN_TRIPS <= 1 &&
	    site->likely_low >= MIN_MISSED_ENDS * leaving) {
		site->trips = 1 / leaving;
		return "Fix the trip count: pad the work to a constant length, or group items of the same length.";
	}
	if (site->likely_low < MISS_RATE_OF_NOTE)
		return NULL;
	if (decoded && has_short_arms(flow, branch))
		return "Make it branchless: both ways are short, so compute both and select, or add the condition as 0 or 1.";
	return "Sort or partition the data, so that it goes the same way many times in a row.";
}

// `flow` is of `*function`, and is kept for the next site.
static uint32_t find_branch(struct flow *flow, uint32_t *function, struct symbols *symbols,
			    uint32_t location)
{
	if (*function != symbols_function(symbols, location)) {
		*function = symbols_function(symbols, location);
		flow_free(flow);
		if (!flow_open(flow, symbols, *function)) {
			flow_find_blocks(flow);
			flow_find_loops(flow);
		}
	}
	return flow_find(flow, symbols->profile->locations.at[location].offset);
}

void branch_advice_give(struct branch_table *table, struct symbols *symbols)
{
	uint32_t function = FLOW_NONE;
	struct flow flow = { 0 };

	vec_for_each(site, &table->sites) {
		if (site->scant || isnan(site->miss_rate))
			continue;
		if (BRANCH_KINDS_INDIRECT >> site->kind & 1 && !site->thin && site->targets.count &&
		    site->likely_low >= MISS_RATE_OF_NOTE)
			site->advice = advise_indirect(site);
		else if (site->kind == BRANCH_CONDITIONAL && site->known_share >= COST_OF_NOTE)
			site->advice = advise_conditional(
				site, &flow,
				find_branch(&flow, &function, symbols, site->location));
	}
	flow_free(&flow);
}
