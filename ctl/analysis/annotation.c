// SPDX-License-Identifier: GPL-2.0-only
// Explains each of a function's loops in turn, and the code in none, and adds the costs up by line.
#include "analysis/annotation.h"

#include <math.h>

#include "analysis/loop.h"
#include "analysis/overlap.h"
#include "analysis/overlay.h"
#include "analysis/path.h"
#include "analysis/stalls.h"

// Shares of the function's time.
#define MIN_EXPLAINED_REGION 0.01
#define MIN_HOT_LOOP 0.1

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

static void explain_loop(struct annotation *annotation, const struct region *region,
			 step_list *path, struct callees *callees)
{
	struct annotated_loop loop = { region->loop, region->time };
	bool hot = region->time.weight >= MIN_HOT_LOOP * annotation->time.weight;

	(hot ? model_loop : model_loop_roughly)(annotation->model, &loop.model, &annotation->flow,
						path);
	if (hot)
		overlap_correct(annotation->model, &loop.model, &annotation->flow, region->loop,
				annotation->counts, annotation->times);
	loop_judge(&loop, annotation, region, path, hot ? callees : NULL);
	if (hot && path->count && (loop.chain.links.count || loop.iterations > 0)) {
		find_lines(&loop, annotation, path);
		vec_push(&annotation->loops, loop);
	} else {
		loop_free(&loop);
	}
}

static void explain(struct annotation *annotation, const struct region *region,
		    struct callees *callees)
{
	step_list path = { 0 };

	path_find(&path, &annotation->flow, region->loop, annotation->counts, annotation->times);
	stalls_find_payers(annotation, &path);
	if (region->loop == FLOW_NONE)
		stalls_assume_serial(annotation, region);
	else
		explain_loop(annotation, region, &path, callees);
	if (annotation->code->time_trigger == TRIGGER_CYCLES)
		stalls_move(annotation, region);
	vec_free(&path);
}

static int hotter_region(const void *a, const void *b)
{
	const struct region *x = a, *y = b;

	return THREE_WAY(y->time.weight, x->time.weight) ?: THREE_WAY(x->loop, y->loop);
}

// The hottest first, while the model has time left to measure.
static void explain_regions(struct annotation *annotation)
{
	struct callees callees = { annotation };

	vec_sort(&annotation->regions, hotter_region);
	vec_for_each(region, &annotation->regions) {
		if (region->time.weight > MIN_EXPLAINED_REGION * annotation->time.weight)
			explain(annotation, region, &callees);
	}
	callees_free(&callees);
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
	overlay_open(annotation, code, function, model);
	if (annotation->problem)
		return;
	explain_regions(annotation);
	if (!code->sampled_loads && trigger_is_time(code->time_trigger))
		stalls_suspect(annotation);
	add_up_lines(annotation);
	vec_for_each(load, &annotation->loads) {
		if (annotated_load_matters(load))
			load->field = data_name_of_access(
				names, annotation_location(annotation, load->instruction));
	}
	vec_for_each(store, &annotation->stores)
		store->field = data_name_of_access(
			names, annotation_location(annotation, store->instruction));
}

void annotation_free(struct annotation *annotation)
{
	vec_for_each(load, &annotation->loads)
		free(load->field);
	vec_for_each(store, &annotation->stores)
		free(store->field);
	vec_for_each(loop, &annotation->loops)
		loop_free(loop);
	vec_free(&annotation->loops);
	vec_free(&annotation->lines);
	overlay_close(annotation);
}
