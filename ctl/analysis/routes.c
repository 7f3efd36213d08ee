// SPDX-License-Identifier: GPL-2.0-only
// A graph with a node for each instruction. Direct branches come from the code, and the targets of
// indirect ones and returns from the samples, as does the chance of each way.
#include "analysis/routes.h"

#include "symbols/flow.h"

#define NONE UINT32_MAX
// Of a sample: how often a way that was never seen is supposed to be gone.
#define UNSEEN_SHARE 0.2
// Every target is supposed to miss at least this often.
#define LEAST_MISS_RATE 0.2
#define LEAST_CHANCE 1e-3

struct body {
	struct flow flow;
	uint32_t first_node;
};

struct node {
	uint32_t site;	    // of a conditional, plus one
	uint32_t first_arc; // of those that lead here, plus one
	double chance;	    // on the way back: of going from here to the instruction in question
};

struct arc {
	uint32_t from, next;
	uint32_t cause;		   // or NONE
	float chance, miss_chance; // of going this way: always, and after a miss
};

struct step {
	uint32_t node;
	double chance;
};

struct routes {
	struct symbols *symbols;
	VEC(struct body) bodies; // by object and offset
	VEC(struct node) nodes;
	VEC(struct arc) arcs;
	VEC(struct step) steps[2];
};

void routes_free(struct routes *routes)
{
	if (!routes)
		return;
	vec_for_each(body, &routes->bodies)
		flow_free(&body->flow);
	vec_free(&routes->bodies);
	vec_free(&routes->nodes);
	vec_free(&routes->arcs);
	vec_free(&routes->steps[0]);
	vec_free(&routes->steps[1]);
	free(routes);
}

static uint32_t node_at(const struct routes *routes, uint32_t object, uint64_t offset)
{
	size_t after = vec_search(&routes->bodies, body,
				  body->flow.object != object ? body->flow.object > object
							      : body->flow.start > offset);
	const struct body *body = after ? &routes->bodies.at[after - 1] : NULL;
	uint32_t index =
		body && body->flow.object == object ? flow_find(&body->flow, offset) : FLOW_NONE;

	return index == FLOW_NONE ? NONE : body->first_node + index;
}

static uint32_t node_of(const struct routes *routes, uint32_t location)
{
	struct location at = routes->symbols->profile->locations.at[location];

	return node_at(routes, at.object, at.offset);
}

bool routes_know(const struct routes *routes, uint32_t location)
{
	return node_of(routes, location) != NONE;
}

static int by_place(const void *a, const void *b)
{
	const struct flow *x = &((const struct body *)a)->flow,
			  *y = &((const struct body *)b)->flow;

	return x->object != y->object ? THREE_WAY(x->object, y->object)
				      : THREE_WAY(x->start, y->start);
}

static bool decode_seen_functions(struct routes *routes, const struct branches *branches,
				  uint64_t most_bytes)
{
	struct symbols *symbols = routes->symbols;
	VEC(bool) seen = { 0 };
	uint64_t bytes = 0;

	vec_for_each(landing, &branches->landings)
		*vec_grow_to(&seen, symbols_function(symbols, landing->location)) = true;
	vec_for_each(site, &branches->sites) {
		if (branches_cover(branches, branches->misses_cover, site->location))
			*vec_grow_to(&seen, symbols_function(symbols, site->location)) = true;
	}
	for (size_t i = 0; i < seen.count; i++)
		bytes += seen.at[i] *
			 (symbols->functions.at[i].end - symbols->functions.at[i].start);
	for (size_t i = 0; i < seen.count && bytes <= most_bytes; i++) {
		struct body body = { 0 };

		if (seen.at[i] && !flow_open(&body.flow, symbols, i))
			vec_push(&routes->bodies, body);
	}
	vec_free(&seen);
	vec_sort(&routes->bodies, by_place);
	return routes->bodies.count;
}

static void add_unseen_sites(struct routes *routes, const struct body *body, site_count_list *sites)
{
	for (uint32_t i = 0; i < body->flow.instructions.count; i++) {
		struct node *node = &routes->nodes.at[body->first_node + i];

		if (node->site || flow_at(&body->flow, i)->branch != BRANCH_CONDITIONAL)
			continue;
		vec_push(sites, (struct site_count){
					flow_location(&body->flow, routes->symbols->profile, i),
					BRANCH_CONDITIONAL });
		node->site = sites->count;
	}
}

struct routes *routes_open(const struct branches *branches, site_count_list *sites,
			   uint64_t most_bytes)
{
	struct routes *routes = allocate(1, sizeof(*routes));

	routes->symbols = branches->symbols;
	if (!decode_seen_functions(routes, branches, most_bytes)) {
		routes_free(routes);
		return NULL;
	}
	vec_for_each(body, &routes->bodies) {
		body->first_node = routes->nodes.count;
		vec_grow_to(&routes->nodes, body->first_node + body->flow.instructions.count - 1);
	}
	vec_for_each(site, sites) {
		uint32_t node = node_of(routes, site->location);

		if (node != NONE && site->kind == BRANCH_CONDITIONAL)
			routes->nodes.at[node].site = site - sites->at + 1;
	}
	vec_for_each(body, &routes->bodies)
		add_unseen_sites(routes, body, sites);
	return routes;
}

static void add_arc(struct routes *routes, uint32_t to, struct arc arc)
{
	if (to == NONE || arc.from == NONE)
		return;
	arc.next = routes->nodes.at[to].first_arc;
	vec_push(&routes->arcs, arc);
	routes->nodes.at[to].first_arc = routes->arcs.count;
}

static float taken_share(const struct site_count *site)
{
	double unseen = UNSEEN_SHARE * (fmin(site->ran[FELL].unit, site->ran[TAKEN].unit) ?: 1);

	return (float)((site->ran[TAKEN].sum + unseen) /
		       (site->ran[TAKEN].sum + site->ran[FELL].sum + 2 * unseen));
}

static void connect_instruction(struct routes *routes, const struct body *body, uint32_t index,
				const site_count_list *sites)
{
	const struct flow *flow = &body->flow;
	const struct instruction *is = flow_at(flow, index);
	uint32_t from = body->first_node + index, site = routes->nodes.at[from].site;
	uint32_t next = index + 1 < flow->instructions.count ? from + 1 : NONE, target = NONE;

	if (site || is->branch == BRANCH_JUMP || is->branch == BRANCH_CALL)
		target = node_at(routes, flow->object, flow_offset(flow, is->target));
	if (site--) {
		float taken = taken_share(&sites->at[site]);

		add_arc(routes, next,
			(struct arc){ from, 0, DIRECTIONS * site + FELL, 1 - taken, 1 });
		add_arc(routes, target,
			(struct arc){ from, 0, DIRECTIONS * site + TAKEN, taken, 1 });
	} else {
		add_arc(routes, is->is_end || instruction_is_call(is) ? target : next,
			(struct arc){ from, 0, NONE, 1 });
	}
}

static double likely_misses(const struct edge_tally *edge)
{
	return edge->mispredicted_weight + LEAST_MISS_RATE * edge->weight;
}

static void connect_seen_targets(struct routes *routes, const struct branches *branches)
{
	struct sums {
		double weight, misses;
	} *sums = allocate(branches->sites.count, sizeof(*sums));

	vec_for_each(edge, &branches->edges) {
		sums[edge->site].weight += edge->weight;
		sums[edge->site].misses += likely_misses(edge);
	}
	vec_for_each(edge, &branches->edges) {
		const struct site_tally *site = &branches->sites.at[edge->site];

		if (site->kind == BRANCH_RETURN || BRANCH_KINDS_INDIRECT >> site->kind & 1)
			add_arc(routes, node_of(routes, edge->target),
				(struct arc){
					node_of(routes, site->location), 0,
					DIRECTIONS * edge->site + TAKEN,
					(float)(edge->weight / sums[edge->site].weight),
					(float)(likely_misses(edge) / sums[edge->site].misses) });
	}
	free(sums);
}

void routes_connect(struct routes *routes, const struct branches *branches,
		    const site_count_list *sites)
{
	vec_for_each(body, &routes->bodies) {
		for (uint32_t i = 0; i < body->flow.instructions.count; i++)
			connect_instruction(routes, body, i, sites);
	}
	connect_seen_targets(routes, branches);
}

// Ways that meet at a node go on from it as one.
static void step_back(struct routes *routes, struct step step, uint32_t distance, route_list *list)
{
	for (uint32_t i = routes->nodes.at[step.node].first_arc; i;
	     i = routes->arcs.at[i - 1].next) {
		const struct arc *arc = &routes->arcs.at[i - 1];
		struct node *from = &routes->nodes.at[arc->from];

		if (arc->cause != NONE)
			vec_push(list, (struct route){ arc->cause, distance,
						       step.chance * arc->miss_chance });
		if (step.chance * arc->chance < LEAST_CHANCE)
			continue;
		if (!from->chance)
			vec_push(&routes->steps[!(distance % 2)], (struct step){ arc->from });
		from->chance += step.chance * arc->chance;
	}
}

void routes_to(struct routes *routes, uint32_t location, route_list *list)
{
	uint32_t node = node_of(routes, location);

	routes->steps[0].count = 0;
	if (node != NONE)
		vec_push(&routes->steps[0], (struct step){ node, 1 });
	for (uint32_t distance = 0; distance < ROUTE_LENGTH; distance++) {
		routes->steps[!(distance % 2)].count = 0;
		vec_for_each(step, &routes->steps[distance % 2])
			step_back(routes, *step, distance, list);
		vec_for_each(step, &routes->steps[!(distance % 2)]) {
			step->chance = routes->nodes.at[step->node].chance;
			routes->nodes.at[step->node].chance = 0;
		}
	}
}
