// SPDX-License-Identifier: GPL-2.0-only
// Decodes a function, and puts beside each instruction what the samples saw of it.
#include "analysis/overlay.h"

#include <math.h>

#include "analysis/branches.h"
#include "analysis/trips.h"

// A load's misses matter from this share, and from this many cycles on its mean latency.
#define MIN_MISS_SHARE 0.02
#define MIN_MISS_CYCLES 1.5
#define MIN_LOAD_SAMPLES 3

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

static void place_store(struct annotation *annotation, uint32_t index,
			const struct touches *touches)
{
	double share = (double)touches->missed_stores / (double)touches->stores;

	// What is read first misses as a load.
	if (touches->missed_stores < MIN_LOAD_SAMPLES || share < MIN_MISS_SHARE ||
	    flow_at(&annotation->flow, index)->loads)
		return;
	annotation->instructions[index].store = annotation->stores.count;
	vec_push(&annotation->stores, (struct annotated_store){ index, touches->stores, share });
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
			.penalty = NAN,
			.load = FLOW_NONE,
			.store = FLOW_NONE,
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
		if (spot->touches) {
			annotation->instructions[index].touches =
				&code->touches.at[spot->touches - 1];
			place_store(annotation, index, annotation->instructions[index].touches);
		}
	}
	code_for_each(run, &code->runs, recorded ? function->first_run : 0) {
		uint32_t index = code_find(code, flow, run->last);

		if (index != FLOW_NONE)
			annotation->instructions[index].mispredicts += run->mispredicts;
	}
}

static void place_penalties(struct annotation *annotation)
{
	const struct branches *branches = annotation->code->branches;

	for (uint32_t i = 0; branches && i < annotation->flow.instructions.count; i++) {
		if (annotation->instructions[i].mispredicts > 0)
			annotation->instructions[i].penalty =
				branches_penalty(branches, annotation_location(annotation, i));
	}
}

static void find_regions(struct annotation *annotation)
{
	const struct flow *flow = &annotation->flow;

	annotation->times = allocate(flow->blocks.count + 1, sizeof(*annotation->times));
	for (uint32_t i = 0; i < flow->blocks.count; i++) {
		const struct block *block = &flow->blocks.at[i];
		struct region *region = vec_grow_to(&annotation->regions,
						    block->loop == FLOW_NONE ? 0 : block->loop + 1);

		region->loop = block->loop;
		for (uint32_t index = block->first; index < block->end; index++) {
			struct amount time = annotation->instructions[index].time;

			vec_push(&region->instructions, index);
			annotation->times[i] += time.weight;
			region->time.weight += time.weight;
			region->time.samples += time.samples;
		}
	}
}

void overlay_open(struct annotation *annotation, const struct code *code, uint32_t function,
		  struct model *model)
{
	*annotation =
		(struct annotation){ code, function, code->functions.at[function].time, model };
	annotation->problem = flow_open(&annotation->flow, code->symbols, function);
	if (annotation->problem)
		return;
	annotation->counts = code_count_blocks(code, function, &annotation->flow);
	trips_merge_loops(&annotation->flow, annotation->counts);
	place_spots(annotation);
	place_penalties(annotation);
	find_regions(annotation);
}

void overlay_close(struct annotation *annotation)
{
	vec_for_each(region, &annotation->regions)
		vec_free(&region->instructions);
	vec_free(&annotation->regions);
	vec_free(&annotation->loads);
	vec_free(&annotation->stores);
	free(annotation->instructions);
	free(annotation->times);
	free(annotation->counts);
	flow_free(&annotation->flow);
}
