// SPDX-License-Identifier: GPL-2.0-only
// Every loop is first estimated from the table. If this machine has the core that it ran on, and
// there is time left, experiments then correct that. We share one CPU with the sandbox meanwhile,
// so that handing it a job wakes no other.
#include "analysis/model.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/estimate.h"
#include "analysis/experiments.h"
#include "analysis/venue.h"
#include "base/clock.h"

// CPU time, ours and the sandbox's, so that a busy machine gets the same answers. It leaves room
// for the loop that overruns it. Past shares of it, experiments that matter less are left out.
#define REPORT_NS (40 * NS_PER_MS)
#define LIVE_NS (10 * NS_PER_MS)
#define ALL_SHARE 0.2
#define VERDICT_SHARE 0.8
// However slow the clock, this many instructions are timed, in all experiments together. They take
// about 5 ms at 3 GHz.
#define MIN_STEPS 4000
#define MAX_REMEMBERED 1024

struct latency {
	float own, load, forward;
};

struct remembered {
	struct loop_model loop; // without its chain, which the latencies give again
	VEC(struct latency) latencies;
};

struct model {
	const struct origin *origin;
	VEC(uint64_t) samples; // by CPU
	struct venue venue;
	const struct core_speeds *core; // NULL until the venue is known
	struct laboratory laboratory;
	uint64_t allowed_ns, spent_ns, steps_before;
	VEC(struct remembered) memory;
	struct table memory_index;
	struct pool words;
};

struct model *model_new(const struct origin *origin)
{
	struct model *model = allocate(1, sizeof(*model));

	model->origin = origin;
	model->allowed_ns = REPORT_NS;
	return model;
}

static void forget(struct model *model)
{
	vec_for_each(remembered, &model->memory)
		vec_free(&remembered->latencies);
	vec_free(&model->memory);
	table_free(&model->memory_index);
}

void model_free(struct model *model)
{
	if (!model)
		return;
	forget(model);
	laboratory_free(&model->laboratory);
	vec_free(&model->samples);
	pool_free(&model->words);
	free(model);
}

void model_count_sample(struct model *model, int cpu)
{
	if (cpu >= 0 && cpu < CPUSET_SIZE)
		++*vec_grow_to(&model->samples, cpu);
}

void model_renew(struct model *model)
{
	model->allowed_ns = LIVE_NS;
	model->spent_ns = 0;
	model->steps_before = model->laboratory.stopwatch.steps;
}

static const struct core_speeds *core_of(struct model *model)
{
	const char *choice;

	if (model->core)
		return model->core;
	venue_find(&model->venue, model->origin, model->samples.at, model->samples.count);
	choice = getenv("PMUSCOPE_LOOP_MODEL");
	if (choice && !strcmp(choice, "table"))
		model->venue.problem = "PMUSCOPE_LOOP_MODEL says so";
	return model->core = core_speeds_find(model->venue.design);
}

static void blame(struct model *model, struct loop_model *loop, const char *problem)
{
	char text[160];

	snprintf(text, sizeof(text), "from the table for %s, since %s", model->core->name, problem);
	loop->basis = pool_string(&model->words, text);
}

static void credit(struct model *model, struct loop_model *loop)
{
	const char *kind = model->venue.kind;
	char text[160];

	snprintf(text, sizeof(text), "timed on this CPU%s%s%s%s", *kind ? "'s " : "", kind,
		 *kind ? "-cores" : "",
		 loop->busiest_measured ? "" : ", with the busiest unit from a table");
	loop->basis = pool_string(&model->words, text);
}

void model_loop_roughly(struct model *model, struct loop_model *loop, const struct flow *flow,
			step_list *path)
{
	estimate_loop(loop, core_of(model), flow, path);
	blame(model, loop, "the loop takes little of the time");
}

// The same code at the same place, on the same way through it.
static uint64_t key_of(const struct flow *flow, const step_list *path)
{
	uint64_t key = flow->is_32_bit;

	vec_for_each(step, path) {
		const struct instruction *is = flow_at(flow, step->instruction);

		key = hash_pair(key, 2 * is->address + step->opaque);
		for (size_t i = 0; i < is->length; i++)
			key = hash_pair(key, flow->code[is->address - flow->address + i]);
	}
	return key;
}

static void remember(struct model *model, uint64_t key, const struct loop_model *loop,
		     const step_list *path)
{
	struct remembered remembered = { *loop };

	if (model->memory.count == MAX_REMEMBERED)
		forget(model);
	vec_for_each(step, path)
		vec_push(&remembered.latencies, (struct latency){ step->latency, step->load_latency,
								  step->forward_latency });
	table_set(&model->memory_index, key, path->count, model->memory.count);
	vec_push(&model->memory, remembered);
}

static void recall(const struct remembered *remembered, struct loop_model *loop,
		   const struct flow *flow, step_list *path)
{
	for (size_t i = 0; i < path->count; i++) {
		path->at[i].latency = remembered->latencies.at[i].own;
		path->at[i].load_latency = remembered->latencies.at[i].load;
		path->at[i].forward_latency = remembered->latencies.at[i].forward;
	}
	*loop = remembered->loop;
	chain_find(&loop->chain, path, flow, NULL);
}

static uint64_t cpu_ns(const struct model *model)
{
	struct timespec own;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
	return timespec_ns(&own) + sandbox_cpu_ns(&model->laboratory.stopwatch.sandbox);
}

static bool has_time(const struct model *model, double share)
{
	return (double)model->spent_ns < share * (double)model->allowed_ns ||
	       model->laboratory.stopwatch.steps - model->steps_before < MIN_STEPS;
}

static const char *measure(struct model *model, struct loop_model *loop, const struct flow *flow,
			   step_list *path, enum depth depth)
{
	const char *problem = model->venue.problem ?: model->laboratory.stopwatch.problem;
	struct cpuset before;
	uint64_t began;

	if (problem)
		return problem;
	if (!path->count)
		return "the loop is too long to follow";
	if (!has_time(model, 1))
		return "hotter loops used up the time for timing";
	if (!has_time(model, ALL_SHARE))
		depth = MIN(depth, has_time(model, VERDICT_SHARE) ? DEPTH_VERDICT : DEPTH_LIMIT);
	began = cpu_ns(model);
	if (!venue_enter(&model->venue, &before))
		return "we may not run on that kind of core";
	sandbox_follow(&model->laboratory.stopwatch.sandbox);
	problem = experiments_run(&model->laboratory, loop, model->core, flow, path, depth);
	venue_leave(&before);
	// If the sandbox has ended, its time has gone with it, and nothing more will be timed.
	model->spent_ns += MAX(cpu_ns(model), began) - began;
	return problem;
}

static void find_model(struct model *model, struct loop_model *loop, const struct flow *flow,
		       step_list *path, enum depth depth)
{
	uint64_t key = hash_pair(key_of(flow, path), depth);
	uint32_t known = table_find(&model->memory_index, key, path->count);
	const char *problem;

	if (known != TABLE_NONE) {
		recall(&model->memory.at[known], loop, flow, path);
		return;
	}
	estimate_loop(loop, core_of(model), flow, path);
	problem = measure(model, loop, flow, path, depth);
	if (problem) {
		blame(model, loop, problem);
		return;
	}
	credit(model, loop);
	remember(model, key, loop, path);
}

void model_loop(struct model *model, struct loop_model *loop, const struct flow *flow,
		step_list *path)
{
	find_model(model, loop, flow, path, DEPTH_ALL);
}

double model_cycles(struct model *model, const struct flow *flow, step_list *path, bool *timed)
{
	struct loop_model loop;

	if (*timed)
		find_model(model, &loop, flow, path, DEPTH_CYCLES);
	else
		model_loop_roughly(model, &loop, flow, path);
	*timed = loop.measured;
	loop_model_free(&loop);
	return loop.cycles;
}

void loop_model_free(struct loop_model *loop)
{
	vec_free(&loop->chain.links);
}

double model_path_cycles(struct model *model, const struct flow *flow, step_list *path)
{
	double cycles[UNITS];

	estimate_latencies(core_of(model), flow, path);
	estimate_units(cycles, core_of(model), flow, path);
	return path->count ? cycles[estimate_busiest(cycles, UNITS)] : NAN;
}

bool model_is_server(struct model *model)
{
	core_of(model);
	return model->venue.server;
}
