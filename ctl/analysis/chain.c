// SPDX-License-Identifier: GPL-2.0-only
// Runs the loop on a core without limits until it settles. Then the input that each step waited
// for longest leads, sooner or later, round a chain.
#include "analysis/chain.h"

#include <math.h>

#include "analysis/load.h"

#define SETTLING_ITERATIONS 512
#define SIBLING_SHARE 0.8

struct timing {
	double done[2]; // by the iteration's parity
	const struct input_edge *latest;
	uint32_t walk; // that first came by, plus one
};

struct search {
	const step_list *path;
	const struct flow *flow;
	const double *load_latencies;
	struct timing *timings;
};

static struct link link_of(const struct search *search, uint32_t index, enum route route)
{
	const struct step *step = &search->path->at[index];
	struct link link = { step->instruction, route,
			     flow_at(search->flow, step->instruction)->arithmetic.latency };

	if (route != ROUTE_REGISTER) {
		link.measured = !isnan(search->load_latencies[index]);
		link.cycles += link.measured ? search->load_latencies[index] : L1_LATENCY;
	}
	link.cycles *= step->share;
	return link;
}

static void run_iteration(const struct search *search, bool parity)
{
	for (uint32_t i = 0; i < search->path->count; i++) {
		const struct step *step = &search->path->at[i];
		struct timing *timing = &search->timings[i];
		double latest = -1;

		for (size_t j = 0; j < step->input_count; j++) {
			const struct input_edge *input = &step->inputs[j];
			double done = search->timings[input->step].done[parity ^ input->carried] +
				      link_of(search, i, input->route).cycles;

			if (done > latest) {
				latest = done;
				timing->latest = input;
			}
		}
		timing->done[parity] = fmax(latest, 0);
	}
}

// A step on a chain that no earlier walk found, or FLOW_NONE.
static uint32_t walk_back(struct timing *timings, uint32_t start)
{
	uint32_t at = start;

	for (; !timings[at].walk && timings[at].latest; at = timings[at].latest->step)
		timings[at].walk = start + 1;
	return timings[at].walk == start + 1 ? at : FLOW_NONE;
}

// The links start with one that the previous iteration feeds.
static void collect(struct chain *chain, const struct search *search, uint32_t start)
{
	const struct timing *timings = search->timings;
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

void chain_find(struct chain *chain, const step_list *path, const struct flow *flow,
		const double *load_latencies)
{
	struct search search = { path, flow, load_latencies,
				 allocate(path->count + 1, sizeof(*search.timings)) };
	VEC(double) speeds = { 0 };

	*chain = (struct chain){ 0 };
	for (int i = 0; i < SETTLING_ITERATIONS; i++)
		run_iteration(&search, i & 1);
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
	vec_free(&speeds);
	free(search.timings);
}
