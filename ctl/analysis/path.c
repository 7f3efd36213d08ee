// SPDX-License-Identifier: GPL-2.0-only
// Walks round the loop, and at each branch goes to a block that is behind with its share of the
// iterations. After a few, every block has had about its share, and the walk is a straight path
// that the program could have taken: an `if` that holds 30% of the time is in one iteration of
// three.
#include "analysis/path.h"

#include <math.h>

#include "analysis/trips.h"

// The walk is long enough once this share of its work is misplaced, or at the limits.
#define GOOD_ENOUGH 0.03
// A division, a gather, a locked instruction or a call counts as this many.
#define HEAVY 20
#define MAX_ITERATIONS 64
#define MAX_WALK_STEPS 1024
// A longer walk must be this much better, since the counts are only estimates.
#define MIN_IMPROVEMENT 0.75
// A block is due once it is this far behind.
#define DUE 0.5
// Without counts, a block belongs to the loop's usual way from this share of its time.
#define WARM_SHARE 0.01

struct stop {
	double share;
	double direct; // the most of that which direct branches could bring
	double weight; // of one visit
	uint32_t visits;
	uint32_t rank;	 // in the flow's order, from 1; 0 outside the loop
	uint32_t search; // the last that came by; none passes the header
	uint32_t way_round;
	bool searched, goes_round;
};

struct walk {
	const struct flow *flow;
	uint32_t loop, header;
	const bool *inlined; // by loop: the inner ones that count as part of it; or NULL
	index_list blocks;   // the loop's, inner ones too, in the flow's order
	struct stop *stops;  // by block
	step_list *path;
	uint16_t iteration;
};

static const struct instruction *last_of(const struct flow *flow, uint32_t block)
{
	return flow_at(flow, flow->blocks.at[block].end - 1);
}

static size_t successors_of(const struct flow *flow, uint32_t block, uint32_t successors[2])
{
	uint32_t target = flow_target(flow, last_of(flow, block));
	size_t count = 0;

	if (target != FLOW_NONE)
		successors[count++] = flow->instructions.at[target].block;
	if (!last_of(flow, block)->is_end && block + 1 < flow->blocks.count)
		successors[count++] = block + 1;
	return count;
}

static bool is_threaded(const struct walk *walk)
{
	return walk->loop != FLOW_NONE && walk->flow->loops.at[walk->loop].threaded;
}

static bool is_own_loop(const struct walk *walk, uint32_t loop)
{
	return loop == walk->loop || (walk->inlined && loop != FLOW_NONE && walk->inlined[loop]);
}

static bool is_own(const struct walk *walk, uint32_t block)
{
	return is_own_loop(walk, walk->flow->blocks.at[block].loop);
}

// The largest opaque loop around the block, or FLOW_NONE.
static uint32_t opaque_loop(const struct walk *walk, uint32_t block)
{
	uint32_t loop = walk->flow->blocks.at[block].loop, opaque = FLOW_NONE;

	for (; loop != FLOW_NONE && !is_own_loop(walk, loop);
	     loop = walk->flow->loops.at[loop].outer)
		opaque = loop;
	return opaque;
}

static double weight_of(const struct flow *flow, const struct block *block)
{
	double weight = 0;

	for (uint32_t i = block->first; i < block->end; i++) {
		const struct instruction *is = flow_at(flow, i);

		weight += work_unit(is->arithmetic.work) <= UNIT_LOCKS || instruction_is_call(is)
				  ? HEAVY
				  : 1;
	}
	return weight;
}

static void find_shares(struct walk *walk, const struct block_count *counts, const double *times)
{
	double iterations = trips_iterations(walk->flow, walk->loop, counts).executions, time = 0;
	const struct flow *flow = walk->flow;

	vec_for_each(block, &walk->blocks)
		time += is_own(walk, *block) ? times[*block] : 0;
	vec_for_each(block, &walk->blocks) {
		double share = iterations > 0 ? counts[*block].executions / iterations
					      : *block == walk->header ||
							times[*block] > WARM_SHARE * time;
		uint32_t successors[2];

		if (!is_own(walk, *block))
			share = fmin(share, 1);
		else
			walk->stops[*block].weight = weight_of(flow, &flow->blocks.at[*block]);
		walk->stops[*block].share = share;
		walk->stops[*block].rank = block - walk->blocks.at + 1;
		for (size_t i = successors_of(flow, *block, successors); i--;)
			walk->stops[successors[i]].direct += share;
	}
}

static void add_block(const struct walk *walk, uint32_t index, double share)
{
	const struct block *block = &walk->flow->blocks.at[index];

	for (uint32_t i = block->first; i < block->end && walk->path->count <= MAX_PATH_STEPS; i++)
		vec_push(walk->path,
			 (struct step){ i, share, !is_own(walk, index), walk->iteration });
}

static double arrears(const struct walk *walk, uint32_t block)
{
	const struct stop *stop = &walk->stops[block];

	// Going round again is what is left when nothing else is due.
	if (block == walk->header && !is_threaded(walk))
		return nextafter(DUE, 0);
	return stop->share * (walk->iteration + 1) - stop->visits;
}

// Of two that are due, the earlier may lead to the later, but not the other way round. Of two that
// nothing speaks for, the later leaves more out.
static bool is_better(const struct walk *walk, uint32_t block, uint32_t other, bool in_order)
{
	bool earlier = walk->stops[block].rank < walk->stops[other].rank;
	double own = arrears(walk, block), others = arrears(walk, other);

	if (in_order && own >= DUE && others >= DUE)
		return earlier;
	return own == others ? !earlier : own > others;
}

static void consider(const struct walk *walk, uint32_t *best, uint32_t block, bool in_order)
{
	if (walk->stops[block].rank &&
	    (*best == FLOW_NONE || is_better(walk, block, *best, in_order)))
		*best = block;
}

// An indirect jump goes to the blocks that run more often than direct branches can account for.
static uint32_t choose_target(const struct walk *walk)
{
	uint32_t best = FLOW_NONE;

	vec_for_each(block, &walk->blocks) {
		const struct stop *stop = &walk->stops[*block];

		if (stop->share > 2 * stop->direct && (*block != walk->header || is_threaded(walk)))
			consider(walk, &best, *block, false);
	}
	return best;
}

// Passes once through all of an inner loop, and returns the way out.
static uint32_t cross_inner(const struct walk *walk, uint32_t inner)
{
	uint32_t best = FLOW_NONE, successors[2];

	vec_for_each(block, &walk->blocks) {
		if (opaque_loop(walk, *block) != inner)
			continue;
		walk->stops[*block].visits++;
		if (walk->stops[*block].share >= DUE)
			add_block(walk, *block, 0);
		for (size_t i = successors_of(walk->flow, *block, successors); i--;) {
			if (opaque_loop(walk, successors[i]) != inner)
				consider(walk, &best, successors[i], true);
		}
	}
	return best;
}

// Whether the block can be reached from another without starting a new iteration.
static bool leads_to(const struct walk *walk, uint32_t from, uint32_t block)
{
	uint32_t successors[2], search = ++walk->stops[walk->header].search;
	index_list waiting = { 0 };
	bool found = false;

	vec_push(&waiting, from);
	while (waiting.count && !found) {
		uint32_t at = waiting.at[--waiting.count];

		found = at == block;
		if (!walk->stops[at].rank || walk->stops[at].search == search)
			continue;
		walk->stops[at].search = search;
		for (size_t i = successors_of(walk->flow, at, successors); i--;)
			vec_push(&waiting, successors[i]);
	}
	vec_free(&waiting);
	return found;
}

// Where a block tests whether a cycle within the iteration goes on, the way that does; else
// FLOW_NONE.
static uint32_t way_round(const struct walk *walk, uint32_t block)
{
	struct stop *stop = &walk->stops[block];
	uint32_t successors[2];

	if (!stop->searched && block != walk->header &&
	    successors_of(walk->flow, block, successors) == 2) {
		bool first = leads_to(walk, successors[0], block);

		stop->goes_round = first != leads_to(walk, successors[1], block);
		stop->way_round = successors[!first];
	}
	stop->searched = true;
	return stop->goes_round ? stop->way_round : FLOW_NONE;
}

// Returns the next block, or FLOW_NONE if the iteration is over.
static uint32_t cross(const struct walk *walk, uint32_t block)
{
	uint32_t best = FLOW_NONE, successors[2];

	if (!is_own(walk, block))
		return cross_inner(walk, opaque_loop(walk, block));
	walk->stops[block].visits++;
	add_block(walk, block, 0);
	if (last_of(walk->flow, block)->branch == BRANCH_INDIRECT_JUMP)
		return is_threaded(walk) ? FLOW_NONE : choose_target(walk);
	// The order says nothing of which side comes first there.
	best = arrears(walk, block) >= DUE ? way_round(walk, block) : FLOW_NONE;
	if (best != FLOW_NONE && arrears(walk, best) >= DUE)
		return best;
	for (size_t i = successors_of(walk->flow, block, successors); i--;)
		consider(walk, &best, successors[i], true);
	return best;
}

static bool walk_iteration(const struct walk *walk)
{
	uint32_t block = is_threaded(walk) ? choose_target(walk) : walk->header;

	for (size_t i = 0; block != FLOW_NONE; i++) {
		if (i > MAX_PATH_STEPS || walk->path->count > MAX_PATH_STEPS)
			return false;
		block = cross(walk, block);
		if (block == walk->header && !is_threaded(walk))
			break;
	}
	return walk->path->count <= MAX_PATH_STEPS;
}

// The share of the work that the walk so far has too often or too seldom.
static double misfit(const struct walk *walk)
{
	double wrong = 0, all = 0;

	vec_for_each(index, &walk->blocks) {
		const struct stop *stop = &walk->stops[*index];

		wrong += stop->weight * fabs(stop->share - stop->visits / (walk->iteration + 1.0));
		all += stop->weight * stop->share;
	}
	return wrong / all;
}

static void walk_loop(struct walk *walk)
{
	uint16_t *copies = allocate(walk->flow->instructions.count, sizeof(*copies));
	size_t iterations = 0, steps = 0;
	double least = INFINITY;

	for (; walk->iteration < MAX_ITERATIONS && least > GOOD_ENOUGH; walk->iteration++) {
		if (!walk_iteration(walk) || (iterations && walk->path->count > MAX_WALK_STEPS))
			break;
		if (iterations && !(misfit(walk) < MIN_IMPROVEMENT * least))
			continue;
		least = misfit(walk);
		iterations = walk->iteration + 1;
		steps = walk->path->count;
	}
	walk->path->count = steps;
	vec_for_each(step, walk->path) {
		step->share = 1.0 / (double)iterations;
		copies[step->instruction]++;
	}
	vec_for_each(step, walk->path)
		step->twins = copies[step->instruction] - 1;
	free(copies);
}

// A function's blocks are merely listed: nothing goes round in them.
static void list_blocks(const struct walk *walk)
{
	vec_for_each(block, &walk->blocks) {
		if (walk->stops[*block].share >= GOOD_ENOUGH)
			add_block(walk, *block, walk->stops[*block].share);
	}
	if (walk->path->count > MAX_PATH_STEPS)
		walk->path->count = 0;
}

void path_find_nest(step_list *path, const struct flow *flow, uint32_t loop, const bool *inlined,
		    const struct block_count *counts, const double *times)
{
	struct walk walk = { flow,
			     loop,
			     loop == FLOW_NONE ? 0 : flow->loops.at[loop].header,
			     inlined,
			     .stops = allocate(flow->blocks.count + 1, sizeof(*walk.stops)),
			     path };

	vec_for_each(block, &flow->order) {
		if (flow->blocks.at[*block].loop == loop ||
		    flow_loop_within(flow, loop, *block) != FLOW_NONE)
			vec_push(&walk.blocks, *block);
	}
	find_shares(&walk, counts, times);
	if (loop == FLOW_NONE)
		list_blocks(&walk);
	else
		walk_loop(&walk);
	dataflow_trace(path, flow, loop != FLOW_NONE);
	vec_free(&walk.blocks);
	free(walk.stops);
}

void path_find(step_list *path, const struct flow *flow, uint32_t loop,
	       const struct block_count *counts, const double *times)
{
	path_find_nest(path, flow, loop, NULL, counts, times);
}

bool step_is_taken(const step_list *path, const struct flow *flow, size_t index)
{
	uint32_t instruction = path->at[index].instruction;

	return flow_at(flow, instruction)->branch &&
	       path->at[(index + 1) % path->count].instruction != instruction + 1;
}
