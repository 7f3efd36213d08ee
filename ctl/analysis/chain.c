// SPDX-License-Identifier: GPL-2.0-only
// Runs the loop on a core without limits until it settles. Then the input that each step waited
// for longest leads, sooner or later, round a chain.
#include "analysis/chain.h"

#include <math.h>

#define SETTLING_PASSES 64
#define REMEMBERED_PASSES 8 // more than MAX_CARRY
#define SIBLING_SHARE 0.8

struct progress {
	double done[REMEMBERED_PASSES];
	const struct input_edge *latest;
	uint32_t walk; // that first came by, plus one
};

struct search {
	const step_list *path;
	const double *load_latencies;
	struct progress *timings;
};

static struct link link_of(const struct search *search, uint32_t index, enum route route)
{
	const struct step *step = &search->path->at[index];
	struct link link = { step->instruction, route, step->latency, .step = index };

	if (route != ROUTE_REGISTER) {
		link.measured = search->load_latencies && !isnan(search->load_latencies[index]);
		link.cycles += link.measured	       ? search->load_latencies[index]
			       : route == ROUTE_MEMORY ? step->forward_latency
						       : step->load_latency;
	}
	link.cycles *= step->share;
	return link;
}

static void run_pass(const struct search *search, unsigned int pass)
{
	for (uint32_t i = 0; i < search->path->count; i++) {
		const struct step *step = &search->path->at[i];
		struct progress *timing = &search->timings[i];
		double latest = -1;

		for (size_t j = 0; step->cyclic && j < step->input_count; j++) {
			const struct input_edge *input = &step->inputs[j];
			double done;

			if (!dataflow_binds(step, input) || !search->path->at[input->step].cyclic)
				continue;
			done = search->timings[input->step]
				       .done[(pass - input->carried) % REMEMBERED_PASSES] +
			       link_of(search, i, input->route).cycles;
			if (done > latest) {
				latest = done;
				timing->latest = input;
			}
		}
		timing->done[pass % REMEMBERED_PASSES] = latest;
	}
}

// A step on a chain that no earlier walk found, or FLOW_NONE.
static uint32_t walk_back(struct progress *timings, uint32_t start)
{
	uint32_t at = start;

	for (; !timings[at].walk && timings[at].latest; at = timings[at].latest->step)
		timings[at].walk = start + 1;
	return timings[at].walk == start + 1 ? at : FLOW_NONE;
}

// The links start with one that the previous iteration feeds.
static void collect(struct chain *chain, const struct search *search, uint32_t start)
{
	const struct progress *timings = search->timings;
	uint32_t at, count = 0;

	while (!timings[start].latest->carried)
		start = timings[start].latest->step;
	at = start = timings[start].latest->step;
	do {
		count++;
		at = timings[at].latest->step;
	} while (at != start);
	for (; count--; at = timings[at].latest->step) {
		struct link link = link_of(search, at, timings[at].latest->route);

		*vec_grow_to(&chain->links, count) = link;
		chain->cycles += link.cycles;
		chain->iterations += timings[at].latest->carried;
	}
	chain->cycles /= chain->iterations;
}

// Where a pass has several iterations, an instruction may come up in each.
static void merge_repeats(struct chain *chain)
{
	struct table places = { 0 };
	uint32_t count = 0;

	vec_for_each(link, &chain->links) {
		uint32_t place = table_intern(&places, link->instruction, 0, count);

		if (place == count)
			chain->links.at[count++] = *link;
		else
			chain->links.at[place].cycles += link->cycles;
	}
	chain->links.count = count;
	table_free(&places);
}

void chain_find(struct chain *chain, const step_list *path, const struct flow *flow,
		const double *load_latencies)
{
	struct search search = { path, load_latencies,
				 allocate(path->count + 1, sizeof(*search.timings)) };
	VEC(double) speeds = { 0 };

	*chain = (struct chain){ 0 };
	for (unsigned int i = 0; i < SETTLING_PASSES; i++)
		run_pass(&search, i);
	for (uint32_t i = 0; i < path->count; i++) {
		uint32_t start = walk_back(search.timings, i);
		struct chain found = { 0 }, slower = *chain;

		if (start == FLOW_NONE)
			continue;
		collect(&found, &search, start);
		vec_push(&speeds, found.cycles);
		if (found.cycles > chain->cycles) {
			*chain = found;
			found = slower;
		}
		vec_free(&found.links);
	}
	vec_for_each(cycles, &speeds)
		chain->siblings += *cycles > 0 && *cycles >= SIBLING_SHARE * chain->cycles;
	merge_repeats(chain);
	vec_free(&speeds);
	free(search.timings);
}
