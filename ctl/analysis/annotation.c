// SPDX-License-Identifier: GPL-2.0-only
// Lays the tallies over a function's code, and explains each loop and the rest in turn.
#include "analysis/annotation.h"

#include <math.h>

#include "analysis/loop.h"
#include "analysis/path.h"
#include "analysis/stalls.h"

// Shares of the function's time.
#define MIN_EXPLAINED_REGION 0.01
#define MIN_HOT_LOOP 0.1
// A load's misses matter from this share, and from this many cycles on its mean latency.
#define MIN_MISS_SHARE 0.02
#define MIN_MISS_CYCLES 1.5
#define MIN_LOAD_SAMPLES 3

// A loop's own blocks, or those in no loop.
struct region {
	uint32_t loop;
	index_list blocks;
	struct amount time;
};

static int hotter_function(const void *a, const void *b, void *code)
{
	const struct code_function *all = ((const struct code *)code)->functions.at;
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return THREE_WAY(all[y].time.weight, all[x].time.weight) ?: THREE_WAY(x, y);
}

void annotation_rank(index_list *functions, const struct code *code, const struct filter *filter,
		     const pattern_list *patterns)
{
	functions->count = 0;
	for (uint32_t i = 0; i < code->functions.count; i++) {
		if (code->functions.at[i].time.samples && code_admits(code, filter, i) &&
		    (!patterns || !patterns->count ||
		     focus_names(patterns, symbols_name(code->symbols, i))))
			vec_push(functions, i);
	}
	if (functions->count)
		qsort_r(functions->at, functions->count, sizeof(*functions->at), hotter_function,
			(void *)code);
}

static void place_load(struct annotation *annotation, uint32_t index,
		       const struct load_tally *tally)
{
	struct annotated_load load = { index, load_summarise(tally), .payer = FLOW_NONE };

	load.misses = load.summary.samples >= MIN_LOAD_SAMPLES &&
		      load.summary.miss_share >= MIN_MISS_SHARE &&
		      !(load.summary.latency < L1_LATENCY + MIN_MISS_CYCLES);
	annotation->instructions[index].load = annotation->loads.count;
	vec_push(&annotation->loads, load);
}

static void place_spots(struct annotation *annotation)
{
	const struct code *code = annotation->code;
	const struct code_function *function = &code->functions.at[annotation->function];
	bool recorded = !code->sampled_mispredicts && (code_basis(code) == COUNTS_RECORDS ||
						       code_basis(code) == COUNTS_TIMED_RECORDS);
	const struct flow *flow = &annotation->flow;

	annotation->instructions =
		allocate(flow->instructions.count, sizeof(*annotation->instructions));
	for (size_t i = 0; i < flow->instructions.count; i++)
		annotation->instructions[i] = (struct annotated_instruction){
			.mispredicts = recorded || code->sampled_mispredicts ? 0 : NAN,
			.load = FLOW_NONE,
		};
	code_for_each(spot, &code->spots, function->first_spot) {
		uint32_t index = code_find(code, flow, spot->location);

		if (index == FLOW_NONE)
			continue;
		annotation->instructions[index].time = spot->time;
		annotation->instructions[index].cost = spot->time.weight;
		annotation->instructions[index].mispredicts += spot->mispredicts.weight;
		if (spot->load && code->loads.at[spot->load - 1].samples)
			place_load(annotation, index, &code->loads.at[spot->load - 1]);
	}
	code_for_each(run, &code->runs, recorded ? function->first_run : 0) {
		uint32_t index = code_find(code, flow, run->last);

		if (index != FLOW_NONE)
			annotation->instructions[index].mispredicts += run->mispredicts;
	}
}

static struct amount block_time(const struct annotation *annotation, uint32_t index)
{
	const struct block *block = &annotation->flow.blocks.at[index];
	struct amount time = { 0 };

	for (uint32_t i = block->first; i < block->end; i++) {
		time.weight += annotation->instructions[i].time.weight;
		time.samples += annotation->instructions[i].time.samples;
	}
	return time;
}

// In the source of the innermost function, inlined or not, that holds all of the loop.
static void find_lines(struct annotated_loop *loop, const struct annotation *annotation,
		       const step_list *path)
{
	size_t depth = SIZE_MAX;

	vec_for_each(step, path) {
		struct source_frame frames[MAX_FRAMES];
		size_t count =
			symbols_frames(annotation->code->symbols,
				       annotation_location(annotation, step->instruction), frames);
		struct source_line line = frames[0].line;

		if (!line.path || count > depth ||
		    (count == depth && strcmp(line.path, loop->first_line.path ?: "") != 0))
			continue;
		if (count < depth || line.number < loop->first_line.number)
			loop->first_line = line;
		if (count < depth || line.number > loop->last_line.number)
			loop->last_line = line;
		depth = count;
	}
}

static void explain(struct annotation *annotation, const struct region *region, const double *times)
{
	struct annotated_loop loop = { region->loop, region->time };
	bool hot = region->time.weight >= MIN_HOT_LOOP * annotation->time.weight;
	double stall = INFINITY;
	step_list path = { 0 };

	path_find(&path, &annotation->flow, region->loop, annotation->counts, times);
	stalls_find_payers(annotation, &path);
	if (region->loop != FLOW_NONE) {
		(hot ? model_loop : model_loop_roughly)(annotation->model, &loop.model,
							&annotation->flow, &path);
		loop_judge(&loop, annotation, &region->blocks, &path);
		stall = loop.stall_cycles * loop.iterations;
	}
	if (annotation->code->time_trigger == TRIGGER_CYCLES && stall > 0)
		stalls_move(annotation, &region->blocks, stall);
	if (path.count && (loop.chain.links.count || loop.iterations > 0) && hot) {
		find_lines(&loop, annotation, &path);
		vec_push(&annotation->loops, loop);
	} else {
		vec_free(&loop.chain.links);
		loop_model_free(&loop.model);
	}
	vec_free(&path);
}

static int hotter_loop(const void *a, const void *b)
{
	const struct annotated_loop *x = a, *y = b;

	return THREE_WAY(y->time.weight, x->time.weight) ?: THREE_WAY(x->loop, y->loop);
}

static void explain_regions(struct annotation *annotation)
{
	const struct flow *flow = &annotation->flow;
	double *times = allocate(flow->blocks.count + 1, sizeof(*times));
	VEC(struct region) regions = { 0 };

	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		uint32_t loop = flow->blocks.at[i].loop;
		struct region *region = vec_grow_to(&regions, loop == FLOW_NONE ? 0 : loop + 1);
		struct amount time = block_time(annotation, i);

		times[i] = time.weight;
		region->loop = loop;
		vec_push(&region->blocks, i);
		region->time.weight += time.weight;
		region->time.samples += time.samples;
	}
	vec_for_each(region, &regions) {
		if (region->time.weight > MIN_EXPLAINED_REGION * annotation->time.weight)
			explain(annotation, region, times);
		vec_free(&region->blocks);
	}
	vec_free(&regions);
	free(times);
	vec_sort(&annotation->loops, hotter_loop);
}

static int costlier_line(const void *a, const void *b)
{
	const struct annotated_line *x = a, *y = b;

	return THREE_WAY(y->cost, x->cost) ?: THREE_WAY(x->instruction, y->instruction);
}

static void add_up_lines(struct annotation *annotation)
{
	struct table index = { 0 };
	struct pool paths = { 0 };

	for (uint32_t i = 0; i < annotation->flow.instructions.count; i++) {
		double cost = annotation->instructions[i].cost;
		struct source_line line =
			cost > 0 ? annotation_line(annotation, i) : (struct source_line){ 0 };

		if (line.path)
			table_element(&index, &annotation->lines,
				      pool_add(&paths, line.path, strlen(line.path)), line.number,
				      (struct annotated_line){ line, i })
				->cost += cost;
	}
	vec_sort(&annotation->lines, costlier_line);
	table_free(&index);
	pool_free(&paths);
}

void annotation_build(struct annotation *annotation, const struct code *code, uint32_t function,
		      struct data_names *names, struct model *model)
{
	*annotation =
		(struct annotation){ code, function, code->functions.at[function].time, model };
	annotation->problem = flow_open(&annotation->flow, code->symbols, function);
	if (annotation->problem)
		return;
	annotation->counts = code_count_blocks(code, function, &annotation->flow);
	place_spots(annotation);
	explain_regions(annotation);
	if (!code->sampled_loads && trigger_is_time(code->time_trigger))
		stalls_suspect(annotation);
	add_up_lines(annotation);
	vec_for_each(load, &annotation->loads) {
		if (annotated_load_matters(load))
			load->field = data_name_of_access(
				names, annotation_location(annotation, load->instruction));
	}
}

void annotation_free(struct annotation *annotation)
{
	vec_for_each(load, &annotation->loads)
		free(load->field);
	vec_for_each(loop, &annotation->loops) {
		vec_free(&loop->chain.links);
		loop_model_free(&loop->model);
	}
	vec_free(&annotation->loads);
	vec_free(&annotation->loops);
	vec_free(&annotation->lines);
	free(annotation->instructions);
	free(annotation->counts);
	flow_free(&annotation->flow);
}
