// SPDX-License-Identifier: GPL-2.0-only
// Sets the cycles that were measured against those that each possible limit would explain.
#include "analysis/loop.h"

#include <math.h>
#include <stdio.h>

#include "analysis/branch_table.h"
#include "analysis/stalls.h"

#define MIN_SAMPLES 20
// Unlike a window of branch records, one of these says little.
#define MIN_OP_SAMPLES 100
// There is a verdict only if the limits together explain this much of the cycles.
#define MIN_EXPLAINED 0.45
// A chain of misses that explains this much of what is left over gets all of it.
#define MIN_CHASE_SHARE 0.25

static void add_instruction(struct annotated_loop *loop, const struct annotation *annotation,
			    uint32_t index)
{
	const struct annotated_load *load = annotation_load(annotation, index);
	double times = annotation_executions(annotation, index) / loop->iterations;

	loop->instructions += times;
	loop->mispredicts += annotation->instructions[index].mispredicts / loop->iterations;
	if (!load)
		return;
	if (load->summary.level == LEVEL_OTHER_CORE)
		loop->contended_cycles += stalls_cycles(annotation, load) / loop->iterations;
	loop->misses += stalls_misses(annotation, load) / loop->iterations;
	loop->miss_cycles += stalls_cycles(annotation, load) / loop->iterations;
}

static void measure(struct annotated_loop *loop, const struct annotation *annotation,
		    const index_list *blocks)
{
	const struct flow *flow = &annotation->flow;
	const struct code *code = annotation->code;
	struct block_count header = annotation->counts[flow->loops.at[loop->loop].header];
	bool by_ops = code->basis == COUNTS_OPS || code->basis == COUNTS_INSTRUCTIONS;

	loop->iterations = header.executions > 0 ? header.executions : NAN;
	loop->thin = loop->time.samples < MIN_SAMPLES ||
		     (!isnan(loop->iterations) &&
		      header.samples < (by_ops ? MIN_OP_SAMPLES : MIN_SAMPLES));
	loop->cycles =
		code->time_trigger == TRIGGER_CYCLES ? loop->time.weight / loop->iterations : NAN;
	vec_for_each(block, blocks) {
		for (uint32_t i = flow->blocks.at[*block].first; i < flow->blocks.at[*block].end;
		     i++)
			add_instruction(loop, annotation, i);
	}
	if (!code->sampled_loads || isnan(loop->iterations))
		loop->misses = loop->miss_cycles = NAN;
	loop->mispredict_cycles = loop->mispredicts * ASSUMED_PENALTY;
}

// Returns the cycles of an iteration that the chain spends on misses.
static double follow_chain(struct annotated_loop *loop, struct annotation *annotation,
			   const step_list *path)
{
	double *latencies = allocate(path->count + 1, sizeof(*latencies)), missing = 0;

	for (size_t i = 0; i < path->count; i++)
		latencies[i] = stalls_latency(annotation, path->at[i].instruction);
	chain_find(&loop->chain, path, &annotation->flow, latencies);
	free(latencies);
	vec_for_each(link, &loop->chain.links) {
		struct annotated_load *load = annotation_load(annotation, link->instruction);

		loop->chases |= link->route == ROUTE_ADDRESS;
		if (!link->measured)
			continue;
		missing += fmax(link->cycles - L1_LATENCY, 0) / loop->chain.iterations;
		load->chases = link->route == ROUTE_ADDRESS;
	}
	return missing;
}

static void decide(struct annotated_loop *loop, double chain_misses)
{
	double chain = loop->chain.cycles - chain_misses;
	double busy = fmax(chain, loop->model.throughput_cycles);
	double mispredicts = fmax(loop->mispredict_cycles, 0), most;

	// Misses overlap with each other and with the work, so they get only what is left over. A
	// chase overlaps with nothing, and its latencies may leave out the walks of page tables.
	loop->stall_cycles = fmax(loop->cycles - busy - mispredicts, 0);
	// With few samples, the cycles of an iteration are too uncertain to rule it out.
	if (chain_misses < (loop->thin ? busy : MIN_CHASE_SHARE * loop->stall_cycles))
		loop->stall_cycles = fmin(loop->stall_cycles, fmax(loop->miss_cycles, 0));
	most = fmax(busy, fmax(mispredicts, loop->stall_cycles));
	if (busy + mispredicts + loop->stall_cycles < MIN_EXPLAINED * loop->cycles)
		loop->limit = LIMIT_UNCLEAR;
	else if (most == loop->stall_cycles || chain_misses > most)
		loop->limit = LIMIT_MISSES;
	else if (most == mispredicts)
		loop->limit = LIMIT_MISPREDICTIONS;
	else if (loop->model.limit == MODEL_THROUGHPUT)
		loop->limit = LIMIT_THROUGHPUT;
	else
		loop->limit = loop->model.limit == MODEL_PARALLEL_CHAINS ? LIMIT_PARALLEL_CHAINS
									 : LIMIT_CHAIN;
}

void loop_judge(struct annotated_loop *loop, struct annotation *annotation,
		const index_list *blocks, const step_list *path)
{
	double chain_misses = follow_chain(loop, annotation, path);

	vec_for_each(step, path) {
		loop->has_inner |= step->opaque;
		loop->calls |= !step->opaque &&
			       instruction_is_call(flow_at(&annotation->flow, step->instruction));
	}
	measure(loop, annotation, blocks);
	loop->stall_cycles = NAN;
	if (!isnan(loop->cycles))
		decide(loop, chain_misses);
}

const char *limit_key(enum limit limit)
{
	static const char *const keys[] = {
		[LIMIT_UNCLEAR] = "unclear",
		[LIMIT_CHAIN] = "chain",
		[LIMIT_PARALLEL_CHAINS] = "parallel_chains",
		[LIMIT_MISSES] = "misses",
		[LIMIT_MISPREDICTIONS] = "mispredictions",
		[LIMIT_THROUGHPUT] = "throughput",
	};

	return keys[limit];
}
