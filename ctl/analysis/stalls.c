// SPDX-License-Identifier: GPL-2.0-only
// A cycle sample lands some way behind the load that stalled the core, and on whichever of two
// accesses to a line came first. This puts both right, as far as the sampled loads allow.
#include "analysis/stalls.h"

#include <math.h>

#include "analysis/rate.h"

// A load pays for another if it fetches this often, and this many times as often as the other.
#define MIN_PAYER_SHARE 0.1
#define PAYER_RATIO 4
#define MIN_SUSPECT_SHARE 0.15
#define MIN_SUSPECT_SAMPLES 20

// IBS can report a load that found its line on the way as a hit in L2, or as a miss and no more.
// Behind another load of that line, neither is a fetch.
static double fetch_share(const struct annotated_load *load, bool behind)
{
	const double *shares = load && load->summary.samples ? load->summary.shares : NULL;

	if (!shares)
		return 0;
	return load->summary.fetch_share -
	       (behind ? shares[LEVEL_L2] + shares[LEVEL_BEYOND_L1] : 0);
}

// Whether the byte at this distance lay in the same line at most of the offsets that were seen.
static bool shares_line(uint64_t offsets, int64_t distance)
{
	if (distance <= -CACHE_LINE || distance >= CACHE_LINE)
		return false;
	return 2 * __builtin_popcountll(distance < 0 ? offsets >> -distance : offsets << distance) >
	       __builtin_popcountll(offsets);
}

static struct annotated_load *add_unsampled(struct annotation *annotation, uint32_t instruction)
{
	annotation->instructions[instruction].load = annotation->loads.count;
	vec_push(&annotation->loads,
		 (struct annotated_load){ instruction, load_summarise(&(struct load_tally){ 0 }),
					  .payer = FLOW_NONE });
	return &annotation->loads.at[annotation->loads.count - 1];
}

static void pay_for_neighbours(struct annotation *annotation, const step_list *path,
			       const struct step *payer)
{
	struct load_summary paid = annotation_load(annotation, payer->instruction)->summary;

	vec_for_each(step, path) {
		struct annotated_load *load = annotation_load(annotation, step->instruction);

		if (step->opaque || !flow_at(&annotation->flow, step->instruction)->loads ||
		    step->address.unknown != payer->address.unknown ||
		    !shares_line(paid.line_offsets,
				 step->address.constant - payer->address.constant) ||
		    step == payer ||
		    fetch_share(load, step > payer) * PAYER_RATIO > paid.fetch_share)
			continue;
		// One that was never sampled and runs before the payer would have missed itself.
		if (!load && step < payer)
			continue;
		load = load ?: add_unsampled(annotation, step->instruction);
		load->payer = payer->instruction;
		load->misses = false;
	}
}

void stalls_find_payers(struct annotation *annotation, const step_list *path)
{
	vec_for_each(step, path) {
		const struct annotated_load *load = annotation_load(annotation, step->instruction);

		if (!step->opaque && load && load->misses &&
		    fetch_share(load, false) >= MIN_PAYER_SHARE)
			pay_for_neighbours(annotation, path, step);
	}
}

void stalls_suspect(struct annotation *annotation)
{
	const struct flow *flow = &annotation->flow;

	for (uint32_t i = 0; i + 1 < flow->instructions.count; i++) {
		const struct instruction *is = flow_at(flow, i);
		struct amount next = annotation->instructions[i + 1].time;

		if (is->loads && !is->branch && is->memory.base != REGISTER_SP &&
		    !flow->instructions.at[i + 1].starts_block &&
		    next.samples >= MIN_SUSPECT_SAMPLES &&
		    next.weight >= MIN_SUSPECT_SHARE * annotation->time.weight)
			add_unsampled(annotation, i)->suspected = true;
	}
}

// Intel times only some of the loads, so the periods are trusted only for want of anything better.
double stalls_misses(const struct annotation *annotation, const struct annotated_load *load)
{
	const struct load_summary *summary = &load->summary;

	if (!load->misses)
		return 0;
	return summary->miss_share *
	       (summary->slow_only ? summary->weight
				   : annotation_executions(annotation, load->instruction));
}

double stalls_cycles(const struct annotation *annotation, const struct annotated_load *load)
{
	return fmax(stalls_misses(annotation, load) * (load->summary.miss_latency - L1_LATENCY), 0);
}

// The lower end of its interval: a few samples from DRAM would otherwise decide a branch's penalty.
static double sure_fetch_share(const struct load_summary *summary)
{
	double share = summary->fetch_share;

	return fmax(share - Z_95 * sqrt(fmax(share * (1 - share), 0) / (double)summary->samples),
		    0);
}

static double latency_of(const struct annotation *annotation, uint32_t instruction, bool fetches)
{
	const struct annotated_load *load = annotation_load(annotation, instruction);
	double share;

	if (load && load->payer != FLOW_NONE)
		load = annotation_load(annotation, load->payer);
	if (!load || !load->misses)
		return NAN;
	share = load->summary.miss_share;
	if (load->summary.slow_only)
		share = fmin(stalls_misses(annotation, load) /
				     annotation_executions(annotation, load->instruction),
			     1);
	if (fetches)
		share *= sure_fetch_share(&load->summary) / load->summary.miss_share;
	return L1_LATENCY + share * (load->summary.miss_latency - L1_LATENCY);
}

double stalls_latency(const struct annotation *annotation, uint32_t instruction)
{
	return latency_of(annotation, instruction, false);
}

double stalls_fetch_latency(const struct annotation *annotation, uint32_t instruction)
{
	return latency_of(annotation, instruction, true);
}

void stalls_assume_serial(struct annotation *annotation, const struct region *region)
{
	vec_for_each(index, &region->instructions) {
		const struct annotated_load *load = annotation_load(annotation, *index);

		annotation->instructions[*index].stall = load ? stalls_cycles(annotation, load) : 0;
	}
}

// Any instruction may keep a quarter of a cycle each time that it runs.
static double excess_of(const struct annotation *annotation, uint32_t instruction)
{
	return fmax(annotation->instructions[instruction].time.weight -
			    annotation_executions(annotation, instruction) / 4,
		    0);
}

void stalls_move(struct annotation *annotation, const struct region *region)
{
	struct annotated_instruction *all = annotation->instructions;
	double excess = 0, stall = 0, cycles;

	vec_for_each(index, &region->instructions) {
		excess += excess_of(annotation, *index);
		stall += all[*index].stall;
	}
	cycles = fmin(stall, excess);
	if (!(cycles > 0))
		return;
	vec_for_each(index, &region->instructions)
		all[*index].cost += cycles * (all[*index].stall / stall -
					      excess_of(annotation, *index) / excess);
}
