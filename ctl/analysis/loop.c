// SPDX-License-Identifier: GPL-2.0-only
// Gathers the evidence for a loop's account: its measured cycles, the model's bounds, and the tabs
// of its branches, its accesses and the functions that it calls. The model knows only the code, so
// the chains that the data makes are added here: those through loads that miss, and those through a
// counter that the data picks again and again.
#include "analysis/loop.h"

#include <math.h>

#include "analysis/penalties.h"
#include "analysis/stalls.h"
#include "analysis/trips.h"
#include "analysis/waits.h"

#define MIN_SAMPLES 20
// Unlike a window of branch records, one of these says little.
#define MIN_OP_SAMPLES 100
// Chance alone stays below this among a few dozen samples.
#define MIN_REPETITION 0.25
// The usual number of accumulators or streams that a chain is split into.
#define UNROLLED 4

static void add_instruction(struct annotated_loop *loop, const struct annotation *annotation,
			    uint32_t index)
{
	const struct annotated_load *load = annotation_load(annotation, index);

	loop->instructions += annotation_executions(annotation, index) / loop->iterations;
	loop->mispredicts += annotation->instructions[index].mispredicts / loop->iterations;
	if (!load)
		return;
	if (load->summary.level == LEVEL_OTHER_CORE)
		loop->contended_cycles += stalls_cycles(annotation, load) / loop->iterations;
	loop->misses += stalls_misses(annotation, load) / loop->iterations;
	loop->miss_cycles += stalls_cycles(annotation, load) / loop->iterations;
}

// Returns the standard error of the cycles, as a share of them.
static double measure(struct annotated_loop *loop, const struct annotation *annotation,
		      const struct region *region)
{
	const struct code *code = annotation->code;
	struct block_count count =
		trips_iterations(&annotation->flow, loop->loop, annotation->counts);
	bool by_ops = code->basis == COUNTS_OPS || code->basis == COUNTS_INSTRUCTIONS;

	loop->iterations = count.executions > 0 ? count.executions : NAN;
	loop->thin = loop->time.samples < MIN_SAMPLES ||
		     (!isnan(loop->iterations) &&
		      count.samples < (by_ops ? MIN_OP_SAMPLES : MIN_SAMPLES));
	loop->cycles =
		code->time_trigger == TRIGGER_CYCLES ? loop->time.weight / loop->iterations : NAN;
	vec_for_each(index, &region->instructions)
		add_instruction(loop, annotation, *index);
	if (!code->sampled_loads || isnan(loop->iterations))
		loop->misses = loop->miss_cycles = NAN;
	return sqrt(1 / (double)loop->time.samples + 1 / (double)count.samples);
}

// Returns whether any load on the chain misses.
static bool follow_chain(struct annotated_loop *loop, struct annotation *annotation,
			 const step_list *path)
{
	double *latencies = allocate(path->count + 1, sizeof(*latencies));
	bool misses = false;

	for (size_t i = 0; i < path->count; i++)
		latencies[i] = stalls_latency(annotation, path->at[i].instruction);
	chain_find(&loop->chain, path, &annotation->flow, latencies);
	free(latencies);
	vec_for_each(link, &loop->chain.links) {
		struct annotated_load *load = annotation_load(annotation, link->instruction);

		loop->chases |= link->route == ROUTE_ADDRESS;
		if (!link->measured)
			continue;
		misses = true;
		load->chases = link->route == ROUTE_ADDRESS;
		if (load->payer != FLOW_NONE)
			annotation_load(annotation, load->payer)->pays_for_chase = load->chases;
	}
	return misses;
}

// An update of `table[data]` waits for the last one whenever both pick the same element.
static void find_repeated_update(struct annotated_loop *loop, const struct annotation *annotation,
				 const step_list *path)
{
	struct stride *strides = strides_find(path, &annotation->flow);

	vec_for_each(step, path) {
		const struct touches *touches = annotation->instructions[step->instruction].touches;
		const struct instruction *is = flow_at(&annotation->flow, step->instruction);
		double repetition, cycles;

		if (step->opaque || !is->loads || !is->stores || !touches ||
		    strides[step - path->at].walk != WALK_SCATTERED)
			continue;
		repetition = touches_repetition(touches);
		cycles = step->share * (step->twins + 1) * repetition *
			 (step->load_latency + step->latency);
		if (repetition < MIN_REPETITION ||
		    cycles <= fmax(loop->chain.cycles, loop->model.cycles))
			continue;
		vec_free(&loop->chain.links);
		loop->chain = (struct chain){ .iterations = 1, .cycles = cycles, .siblings = 1 };
		vec_push(&loop->chain.links,
			 (struct link){ step->instruction, ROUTE_MEMORY, cycles });
		loop->repeats_address = true;
		loop->chases = false;
	}
	free(strides);
}

static struct wait each(struct wait wait, double iterations)
{
	return (struct wait){ wait.likely / iterations, wait.most / iterations,
			      wait.cured / iterations };
}

// The share of the work that goes when a loop is unrolled: most of its counters and its last
// branch.
static double overhead_of(const struct annotated_loop *loop, const struct flow *flow,
			  const step_list *path)
{
	double slots = 0, overhead = 1;
	register_set steering = 0; // what addresses and branches depend on

	if (loop->model.unit < UNIT_BRANCHES)
		return 0;
	vec_for_each(step, path) {
		const struct instruction *is = flow_at(flow, step->instruction);

		steering |= is->is_compare ? is->reads : 0;
		steering |= is->loads || is->stores ? instruction_address_inputs(is) : 0;
	}
	vec_for_each(step, path) {
		const struct instruction *is = flow_at(flow, step->instruction);
		double share = step->opaque || is->may_fuse ? 0 : step->share;

		slots += share;
		if (step->counts && is->effect != EFFECT_COPY &&
		    is->reads & is->writes & steering && !is->loads)
			overhead += share;
	}
	return (1 - 1.0 / UNROLLED) * fmin(overhead / slots, 1);
}

static struct demands demands_of(const struct annotated_loop *loop, const struct tab *tab,
				 double overhead)
{
	const struct loop_model *model = &loop->model;
	double callee_work = tab->work / loop->iterations;
	bool chained = model->limit != MODEL_THROUGHPUT;
	double work = chained ? model->throughput_cycles : model->cycles;

	return (struct demands){
		.cycles = loop->cycles + tab->cycles / loop->iterations,
		.work = work + callee_work,
		.relieved_work = fmin(model->relieved_cycles, work) + callee_work,
		.unrolled_work = work * (1 - overhead) + callee_work,
		.chain = loop->repeats_address ? loop->chain.cycles
			 : chained	       ? model->cycles
					       : fmin(model->chain.cycles, work),
		.mispredicts = tab->mispredicts / loop->iterations,
		.quick_mispredicts = tab->quick_mispredicts / loop->iterations,
		.penalty_measured = tab->timed_mispredicts > tab->mispredicts / 2,
		.loads = each(tab->loads, loop->iterations),
		.stores = each(tab->stores, loop->iterations),
		.streams = each(tab->streams, loop->iterations),
		.callee_loops = tab->callee_loops / loop->iterations,
	};
}

// Each access gets its part of what the account puts down to its cause.
static void share_out_stalls(struct annotation *annotation, const struct annotated_loop *loop,
			     const struct tab *tab, const struct waits *waits)
{
	const double all[CAUSES] = { [CAUSE_MISSES] = tab->loads.most,
				     [CAUSE_STORES] = tab->stores.most,
				     [CAUSE_BANDWIDTH] = tab->streams.most };

	vec_for_each(blamed, &waits->blamed)
		annotation->instructions[blamed->instruction].stall +=
			account_cycles(&loop->account, blamed->cause) * loop->iterations *
			blamed->most / all[blamed->cause];
}

static void settle(struct annotated_loop *loop, struct annotation *annotation,
		   const struct region *region, const step_list *path, struct tab *tab,
		   struct demands known)
{
	struct demands demands;
	struct waits waits;
	bool feeds = penalties_add(tab, annotation, region, path, loop->model.throughput_cycles,
				   &loop->chain);

	waits_add(tab, &waits, annotation, region, path);
	demands = demands_of(loop, tab, overhead_of(loop, &annotation->flow, path));
	demands.noise = known.noise;
	demands.chase = known.chase;
	demands.chain_feeds_branches = feeds;
	account_settle(&loop->account, &demands);
	share_out_stalls(annotation, loop, tab, &waits);
	memcpy(loop->culprits, tab->culprits, sizeof(loop->culprits));
	loop->penalty = tab->mispredicts / tab->branch_misses;
	loop->penalty_measured = demands.penalty_measured;
	loop->streamed_bytes = waits.streamed_bytes / loop->iterations;
	loop->used_bytes = waits.used_bytes / loop->iterations;
	loop->judged = true;
	vec_free(&waits.blamed);
}

void loop_judge(struct annotated_loop *loop, struct annotation *annotation,
		const struct region *region, const step_list *path, struct callees *callees)
{
	struct demands known = { .noise = measure(loop, annotation, region) };
	struct tab tab = { 0 };

	if (follow_chain(loop, annotation, path))
		known.chase = loop->chain.cycles;
	else
		find_repeated_update(loop, annotation, path);
	vec_for_each(step, path) {
		loop->has_inner |= step->opaque;
		loop->calls |= !step->opaque &&
			       instruction_is_call(flow_at(&annotation->flow, step->instruction));
	}
	loop->callee_cycles = loop->callee_mispredicts = loop->penalty = NAN;
	if (isnan(loop->cycles) || isnan(loop->model.cycles))
		return;
	if (callees && annotation->code->calls.all.count) {
		callees_add(&tab, callees, region);
		loop->callee_cycles = tab.cycles / loop->iterations;
		loop->callee_mispredicts = tab.branch_misses / loop->iterations;
	}
	settle(loop, annotation, region, path, &tab, known);
}

void loop_free(struct annotated_loop *loop)
{
	vec_free(&loop->chain.links);
	loop_model_free(&loop->model);
}

const char *cause_key(enum cause cause)
{
	static const char *const keys[] = {
		[CAUSE_MISPREDICTIONS] = "mispredictions",
		[CAUSE_MISSES] = "misses",
		[CAUSE_STORES] = "stores",
		[CAUSE_BANDWIDTH] = "bandwidth",
		[CAUSE_CHAIN] = "chain",
		[CAUSE_CALLS] = "calls",
		[CAUSE_THROUGHPUT] = "throughput",
		[CAUSE_UNCLEAR] = "unclear",
	};

	return keys[cause];
}

const char *loop_limit_key(const struct annotated_loop *loop)
{
	if (!loop->judged)
		return NULL;
	if (loop->account.limit == CAUSE_CHAIN && loop->model.limit == MODEL_PARALLEL_CHAINS &&
	    !loop->repeats_address)
		return "parallel_chains";
	return cause_key(loop->account.limit);
}
