// SPDX-License-Identifier: GPL-2.0-only
// Any jump backwards closes a cycle, but a rare `goto`, or a tail that the compiler has copied,
// makes one that is left almost as often as it is entered. Judged apart, it would take half of the
// real loop's work and none of its chains. So each loop's iterations are set against its entries,
// and one with few trips joins the loop around it. Entries are edges, where only blocks were
// counted: edges are fitted to the blocks at both of their ends by iterative proportional fitting.
#include "analysis/trips.h"

#include <math.h>

// A shorter inner loop overlaps with the code around it, and never reaches a pace of its own.
#define MIN_INNER_TRIPS 4
// Below this, even a loop with none around it is only a rare way back.
#define MIN_TRIPS 1.1
// A loop of this many blocks is a body with many paths. If it also does this share of the work of
// the loop around it, and that one at least the last share, the rest is only more of its paths.
#define MANY_BLOCKS 8
#define MIN_BODY_SHARE 0.6
#define MIN_DETOUR_SHARE 0.03
// The fit need only be good enough to compare with those.
#define FITTING_ROUNDS 12

struct tally {
	double iterations, entries;
	double instructions;	 // that its own blocks ran
	double all_instructions; // with those of its inner loops
	uint32_t blocks;	 // of its own that ran
	uint32_t survivor;	 // itself, or the loop that it has joined
};

static bool jumps_indirectly(const struct flow *flow, uint32_t block)
{
	return flow_at(flow, flow->blocks.at[block].end - 1)->branch == BRANCH_INDIRECT_JUMP;
}

struct block_count trips_iterations(const struct flow *flow, uint32_t loop,
				    const struct block_count *counts)
{
	struct block_count sum = { 0 };

	if (loop == FLOW_NONE || !flow->loops.at[loop].threaded)
		return counts[loop == FLOW_NONE ? 0 : flow->loops.at[loop].header];
	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		if (flow->blocks.at[i].loop == loop && jumps_indirectly(flow, i)) {
			sum.executions += counts[i].executions;
			sum.samples += counts[i].samples;
		}
	}
	return sum;
}

// Scales the edges so that those into each block, or out of it, add up to its count.
static void fit_ends(const struct flow *flow, const double *runs, double *edges, bool into)
{
	double *sums = allocate(flow->blocks.count + 1, sizeof(*sums));

	for (size_t i = 0; i < flow->edges.count; i++)
		sums[into ? flow->edges.at[i].to : flow->edges.at[i].from] += edges[i];
	for (size_t i = 0; i < flow->edges.count; i++) {
		uint32_t end = into ? flow->edges.at[i].to : flow->edges.at[i].from;

		edges[i] = sums[end] > 0 ? edges[i] * runs[end] / sums[end] : 0;
	}
	free(sums);
}

// No edge enters a loop at the function's start, but each call also leaves the function.
static double count_returns(const struct flow *flow, const double *runs)
{
	double returns = 0;

	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		const struct instruction *last = flow_at(flow, flow->blocks.at[i].end - 1);

		if (last->branch == BRANCH_RETURN ||
		    (last->branch == BRANCH_JUMP && flow_target(flow, last) == FLOW_NONE))
			returns += runs[i];
	}
	return returns;
}

static void count_entries(const struct flow *flow, const struct block_count *counts,
			  struct tally *tallies)
{
	double *runs = allocate(flow->blocks.count + 1, sizeof(*runs));
	double *edges = allocate(flow->edges.count + 1, sizeof(*edges));

	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		runs[i] = counts[i].executions;
		runs[flow->blocks.count] += jumps_indirectly(flow, i) ? runs[i] : 0;
	}
	for (size_t i = 0; i < flow->edges.count; i++)
		edges[i] = 1;
	// The last step goes by the source, so that no loop is entered more often than that ran.
	for (int step = 0; step < 2 * FITTING_ROUNDS; step++)
		fit_ends(flow, runs, edges, step % 2 == 0);
	for (size_t i = 0; i < flow->edges.count; i++) {
		if (flow->edges.at[i].enters != FLOW_NONE)
			tallies[flow->edges.at[i].enters].entries += edges[i];
	}
	if (flow->blocks.at->loop != FLOW_NONE)
		tallies[flow->blocks.at->loop].entries += count_returns(flow, runs);
	free(edges);
	free(runs);
}

static void count_work(const struct flow *flow, const struct block_count *counts,
		       struct tally *tallies)
{
	vec_for_each(block, &flow->blocks) {
		double runs = counts[block - flow->blocks.at].executions;

		if (block->loop == FLOW_NONE)
			continue;
		tallies[block->loop].instructions += runs * (block->end - block->first);
		tallies[block->loop].blocks += runs > 0;
	}
	for (uint32_t i = 0; i < flow->loops.count; i++) {
		tallies[i].all_instructions += tallies[i].instructions;
		if (flow->loops.at[i].outer != FLOW_NONE)
			tallies[flow->loops.at[i].outer].all_instructions +=
				tallies[i].all_instructions;
	}
}

static bool is_main_body(const struct tally *tally, const struct tally *outer)
{
	return tally->blocks >= MANY_BLOCKS &&
	       tally->instructions > MIN_BODY_SHARE * outer->all_instructions &&
	       outer->instructions > MIN_DETOUR_SHARE * outer->all_instructions;
}

// `outer` is the nearest loop around it that is left, or NULL.
static bool goes_round(const struct flow_loop *loop, const struct tally *tally,
		       const struct tally *outer)
{
	// Without counts, two switches in a row cannot be told from an interpreter.
	if (isnan(tally->iterations))
		return !loop->threaded;
	if (outer && is_main_body(tally, outer))
		return false;
	// Short loops within short loops add up to a long one.
	if (outer && tally->iterations > 2 * MIN_INNER_TRIPS * outer->iterations)
		return true;
	return tally->iterations >=
	       (outer || loop->threaded ? MIN_INNER_TRIPS : MIN_TRIPS) * tally->entries;
}

// Where the inner loop does most of the work, the outer one was the rare way round.
static void join(struct flow *flow, struct tally *tallies, uint32_t inner, uint32_t outer)
{
	struct tally *part = &tallies[inner], *whole = &tallies[outer];

	if (part->instructions > whole->instructions && part->iterations > whole->iterations) {
		flow->loops.at[outer].header = flow->loops.at[inner].header;
		flow->loops.at[outer].threaded = flow->loops.at[inner].threaded;
		whole->iterations = part->iterations;
	}
	whole->instructions += part->instructions;
	whole->blocks += part->blocks;
}

// From the outermost loop inwards.
static void merge(struct flow *flow, struct tally *tallies)
{
	for (uint32_t i = flow->loops.count; i--;) {
		struct flow_loop *loop = &flow->loops.at[i];
		struct tally *outer = NULL;

		if (loop->outer != FLOW_NONE)
			loop->outer = tallies[loop->outer].survivor;
		if (loop->outer != FLOW_NONE)
			outer = &tallies[loop->outer];
		if (tallies[i].survivor == i && goes_round(loop, &tallies[i], outer))
			continue;
		if (tallies[i].survivor == i && outer)
			join(flow, tallies, i, loop->outer);
		tallies[i].survivor = loop->outer;
	}
}

void trips_merge_loops(struct flow *flow, const struct block_count *counts)
{
	struct tally *tallies = allocate(flow->loops.count + 1, sizeof(*tallies));

	for (uint32_t i = 0; i < flow->loops.count; i++)
		tallies[i] = (struct tally){ trips_iterations(flow, i, counts).executions,
					     .survivor = i };
	count_entries(flow, counts, tallies);
	count_work(flow, counts, tallies);
	// A body shows as one only once its own short loops have joined it.
	merge(flow, tallies);
	merge(flow, tallies);
	vec_for_each(block, &flow->blocks) {
		if (block->loop != FLOW_NONE)
			block->loop = tallies[block->loop].survivor;
	}
	free(tallies);
}
