// SPDX-License-Identifier: GPL-2.0-only
// Sets the cycles that were measured against those that each possible limit would explain.
#include "analysis/loop.h"

#include <math.h>
#include <stdio.h>

#include "analysis/branch_table.h"
#include "analysis/stalls.h"
#include "pmu/design.h"

#define MIN_SAMPLES 20
// Unlike a window of branch records, one of these says little.
#define MIN_OP_SAMPLES 100
// There is a verdict only if the limits together explain this much of the cycles.
#define MIN_EXPLAINED 0.45
// A chain of misses that explains this much of what is left over gets all of it.
#define MIN_CHASE_SHARE 0.25
// A chain that is barely slower than the core's throughput is not worth breaking.
#define CHAIN_MARGIN 1.2

enum resource {
	RESOURCE_ISSUE,
	RESOURCE_LOADS,
	RESOURCE_STORES,
	RESOURCE_FP,
	RESOURCE_MULTIPLIER,
	RESOURCE_DIVIDER,
	RESOURCES,
};

static uint32_t design_of(const struct origin *origin)
{
	const char *numbers = origin->cpuid ? strpbrk(origin->cpuid, ",-") : NULL;
	unsigned long family, model;
	struct cpu cpu;
	char *end;

	if (origin->live) {
		cpu_identify_current(&cpu);
		return cpu.part->design;
	}
	if (!numbers)
		return 0;
	family = strtoul(numbers + 1, &end, 10);
	model = *end ? strtoul(end + 1, NULL, *end == '-' ? 16 : 10) : 0;
	return part_find(origin_is_amd(origin) ? VENDOR_AMD : VENDOR_INTEL, family, model, 0)
		->design;
}

// How many of each the core can start in a cycle.
static void find_capacity(const struct origin *origin, double capacity[RESOURCES])
{
	uint32_t design = design_of(origin);
	bool wide = design & (GLC_ON | ZEN3_ON);

	capacity[RESOURCE_ISSUE] = design & (LNC | SKT | ZEN5)		? 8
				   : wide || design & CMT		? 6
				   : design & (ICL | GRT | ZEN1 | ZEN2) ? 5
									: 4;
	capacity[RESOURCE_LOADS] = wide ? 3 : 2;
	capacity[RESOURCE_STORES] = wide || design & ICL ? 2 : 1;
	capacity[RESOURCE_FP] = design & ANY_ZEN ? 4 : wide ? 3 : 2;
	capacity[RESOURCE_MULTIPLIER] = design & (LNC | ZEN5) ? 3 : 1;
	capacity[RESOURCE_DIVIDER] = 1;
}

static void add_demand(double demand[RESOURCES], const struct instruction *is, double times)
{
	enum operation operation = is->arithmetic.operation;

	demand[RESOURCE_ISSUE] += times * (!is->may_fuse + (is->loads && is->stores));
	demand[RESOURCE_LOADS] += times * is->loads;
	demand[RESOURCE_STORES] += times * is->stores;
	if (operation == OPERATION_INT_DIV || operation == OPERATION_FP_DIV ||
	    operation == OPERATION_FP_SQRT)
		demand[RESOURCE_DIVIDER] += times * is->arithmetic.latency / 3;
	else if (operation == OPERATION_INT_MUL && is->arithmetic.width == WIDTH_SCALAR)
		demand[RESOURCE_MULTIPLIER] += times;
	else if (operation >= OPERATION_INT_MUL && operation < OPERATIONS)
		demand[RESOURCE_FP] += times;
}

static void find_throughput(struct annotated_loop *loop, const struct origin *origin,
			    const double demand[RESOURCES])
{
	static const char *const names[RESOURCES] = {
		"instruction issue", "the load units",
		"the store units",   "the vector and floating-point units",
		"the multiplier",    "the divider",
	};
	double capacity[RESOURCES];

	find_capacity(origin, capacity);
	loop->throughput_cycles = NAN;
	for (enum resource i = 0; i < RESOURCES && !isnan(demand[i]); i++) {
		if (demand[i] / capacity[i] <= loop->throughput_cycles)
			continue;
		loop->throughput_cycles = demand[i] / capacity[i];
		loop->busiest = names[i];
	}
}

static void add_instruction(struct annotated_loop *loop, const struct annotation *annotation,
			    uint32_t index, double demand[RESOURCES])
{
	const struct instruction *is = flow_at(&annotation->flow, index);
	const struct annotated_load *load = annotation_load(annotation, index);
	double times = annotation_executions(annotation, index) / loop->iterations;

	loop->instructions += times;
	loop->mispredicts += annotation->instructions[index].mispredicts / loop->iterations;
	add_demand(demand, is, times);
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
	double demand[RESOURCES] = { 0 };

	loop->iterations = header.executions > 0 ? header.executions : NAN;
	loop->thin = loop->time.samples < MIN_SAMPLES ||
		     (!isnan(loop->iterations) &&
		      header.samples < (by_ops ? MIN_OP_SAMPLES : MIN_SAMPLES));
	loop->cycles =
		code->time_trigger == TRIGGER_CYCLES ? loop->time.weight / loop->iterations : NAN;
	vec_for_each(block, blocks) {
		for (uint32_t i = flow->blocks.at[*block].first; i < flow->blocks.at[*block].end;
		     i++)
			add_instruction(loop, annotation, i, demand);
	}
	if (!code->sampled_loads || isnan(loop->iterations))
		loop->misses = loop->miss_cycles = NAN;
	loop->mispredict_cycles = loop->mispredicts * ASSUMED_PENALTY;
	find_throughput(loop, &code->symbols->profile->source->origin, demand);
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
	double busy = fmax(chain, loop->throughput_cycles);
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
	else if (chain < CHAIN_MARGIN * loop->throughput_cycles)
		loop->limit = LIMIT_THROUGHPUT;
	else
		loop->limit = loop->chain.siblings > 2 ? LIMIT_PARALLEL_CHAINS : LIMIT_CHAIN;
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
