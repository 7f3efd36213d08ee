// SPDX-License-Identifier: GPL-2.0-only
// One execution count for each basic block, from branch records or from samples of its
// instructions.
#include <math.h>

#include "analysis/code.h"

#define MAX_DEVIATIONS 4

// Records can be missing, and then a run seems to pass a branch that is always taken.
static bool is_straight(const struct flow *flow, uint32_t first, uint32_t last)
{
	if (first > last || last == FLOW_NONE)
		return false;
	for (uint32_t i = first; i < last; i++) {
		if (flow_at(flow, i)->is_end || instruction_is_call(flow_at(flow, i)))
			return false;
	}
	return true;
}

static uint32_t first_of(const struct code *code, const struct flow *flow, const struct run *run)
{
	const struct location *first = &code->symbols->profile->locations.at[run->first];

	if (first->object != flow->object)
		return FLOW_NONE;
	// Assembly may fall through from one symbol into the next.
	return first->offset < flow->start ? 0 : flow_find(flow, first->offset);
}

static void mark_jump_targets(const struct code *code, uint32_t first_run, struct flow *flow)
{
	code_for_each(run, &code->runs, first_run) {
		uint32_t first = first_of(code, flow, run);

		if (first && first != FLOW_NONE && !instruction_is_call(flow_at(flow, first - 1)))
			flow->instructions.at[first].starts_block = true;
	}
}

static void count_by_runs(const struct code *code, uint32_t first_run, const struct flow *flow,
			  struct block_count *counts)
{
	code_for_each(run, &code->runs, first_run) {
		uint32_t first = first_of(code, flow, run), last = code_find(code, flow, run->last);

		if (!is_straight(flow, first, last))
			continue;
		for (uint32_t i = flow->instructions.at[first].block;
		     i <= flow->instructions.at[last].block; i++) {
			if (flow->blocks.at[i].first < first)
				continue;
			counts[i].executions += run->executions.weight;
			// The same samples may have seen several of the runs.
			if (run->executions.samples > counts[i].samples)
				counts[i].samples = run->executions.samples;
		}
	}
}

// The micro-ops of an instruction, and whether every Zen agrees on that. A compare and its jump
// are one, at either address.
static double ops_of(const struct flow *flow, uint32_t index, bool *certain)
{
	const struct instruction *is = flow_at(flow, index);
	const struct instruction *first =
		is->branch == BRANCH_CONDITIONAL && index ? flow_at(flow, index - 1) : is;

	if (first->may_fuse) {
		*certain = first->is_compare && !first->loads;
		return first->loads || first->stores ? 1 : 0.5;
	}
	*certain = !is->is_complex;
	return 1;
}

struct evidence {
	struct amount amount;
	double ops;
	bool sure; // of the number of ops
	bool refuted;
};

static void add_evidence(struct evidence *sum, struct amount amount, double ops)
{
	sum->amount.weight += amount.weight;
	sum->amount.samples += amount.samples;
	sum->ops += ops;
}

// Every instruction of a block runs equally often, so the samples of all are pooled.
static struct evidence block_evidence(const struct flow *flow, const struct block *block,
				      const struct amount *retired, bool by_ops)
{
	struct evidence sure = { .sure = true }, unsure = { 0 };

	for (uint32_t i = block->first; i < block->end; i++) {
		bool certain = true;
		double ops = by_ops ? ops_of(flow, i, &certain) : 1;

		add_evidence(certain ? &sure : &unsure, retired[i], ops);
	}
	return sure.ops > 0 ? sure : unsure;
}

static bool refutes(const struct evidence *block, const struct evidence *pool)
{
	double expected = (double)pool->amount.samples * block->ops / pool->ops;

	return !(fabs((double)block->amount.samples - expected) <=
		 MAX_DEVIATIONS * sqrt(expected) + 1 + (block->sure ? 0 : expected));
}

// So do the blocks that every iteration of a loop passes, unless it is often left halfway, which
// the samples then show. The pool matters most for a header of two or three instructions.
static void pool_loops(const struct flow *flow, struct evidence *blocks)
{
	struct evidence *pools = allocate(flow->loops.count + 1, sizeof(*pools));
	const struct block *all = flow->blocks.at;

	for (size_t i = 0; i < flow->blocks.count; i++) {
		if (all[i].always && blocks[i].sure)
			add_evidence(&pools[all[i].loop], blocks[i].amount, blocks[i].ops);
	}
	for (size_t i = 0; i < flow->blocks.count; i++) {
		if (all[i].always)
			pools[all[i].loop].refuted |= refutes(&blocks[i], &pools[all[i].loop]);
	}
	for (size_t i = 0; i < flow->blocks.count; i++) {
		if (all[i].always && !pools[all[i].loop].refuted)
			blocks[i] = pools[all[i].loop];
	}
	free(pools);
}

// Where code retires few ops, most of IBS's samples fall on interrupts, and the plain sampler knows
// the function's total better.
static double scale_of(const struct code_function *function, const struct amount *retired,
		       size_t count)
{
	struct evidence all = { 0 };

	for (size_t i = 0; i < count; i++)
		add_evidence(&all, retired[i], 0);
	return all.amount.samples && function->counted_ops.samples > all.amount.samples
		       ? function->counted_ops.weight / all.amount.weight
		       : 1;
}

static void count_by_spots(const struct code *code, const struct code_function *function,
			   const struct flow *flow, struct block_count *counts)
{
	struct amount *retired = allocate(flow->instructions.count, sizeof(*retired));
	struct evidence *blocks = allocate(flow->blocks.count, sizeof(*blocks));
	double surplus = code_ibs_surplus(code), scale;

	code_for_each(spot, &code->spots, function->first_spot) {
		uint32_t index = code_find(code, flow, spot->location);
		struct amount seen = spot->retired;

		seen.weight = fmax(seen.weight - surplus * (double)seen.samples, seen.weight / 10);
		if (index != FLOW_NONE)
			retired[index] = seen;
	}
	for (size_t i = 0; i < flow->blocks.count; i++)
		blocks[i] = block_evidence(flow, &flow->blocks.at[i], retired,
					   code->basis == COUNTS_OPS);
	pool_loops(flow, blocks);
	scale = scale_of(function, retired, flow->instructions.count);
	for (size_t i = 0; i < flow->blocks.count; i++)
		counts[i] = (struct block_count){ scale * blocks[i].amount.weight / blocks[i].ops,
						  blocks[i].amount.samples };
	free(blocks);
	free(retired);
}

struct block_count *code_count_blocks(const struct code *code, uint32_t function, struct flow *flow)
{
	const struct code_function *seen = &code->functions.at[function];
	enum count_basis basis = code_basis(code);
	struct block_count *counts;

	if (flow->has_indirect_jump)
		mark_jump_targets(code, seen->first_run, flow);
	flow_find_blocks(flow);
	flow_find_loops(flow);
	counts = allocate(flow->blocks.count, sizeof(*counts));
	if (basis == COUNTS_OPS || basis == COUNTS_INSTRUCTIONS)
		count_by_spots(code, seen, flow, counts);
	else if (basis)
		count_by_runs(code, seen->first_run, flow, counts);
	for (size_t i = 0; !basis && i < flow->blocks.count; i++)
		counts[i].executions = NAN;
	return counts;
}
