// SPDX-License-Identifier: GPL-2.0-only
// An interrupt strikes some instructions after the miss that raised it, on whichever route the code
// took. So each sample is shared among the branches that lead to its instruction, by how often each
// misses, how likely the route is and how often interrupts come that late. Those rates and delays
// are then estimated afresh from the shares and from the exact evidence, and so on in turn
// (expectation-maximisation). The delays are learnt from the capture: no CPU's are built in.
#include "analysis/skid.h"

#define ROUNDS 100
// The first guess: each instruction of delay is this much rarer than the one before.
#define FIRST_DECAY 0.8
// If this share of the delays is in the last quarter of ROUTE_LENGTH, more lie beyond it. In a
// short loop, long delays pass for short ones; so without IBS to check them, the last half counts.
#define MAX_LATE_SHARE 0.15
// Routes with less of a sample are dropped, which makes later rounds quick.
#define LEAST_SHARE 1e-5
// Of a sample: the start for a branch that exact evidence never saw miss.
#define FIRST_SHARE 0.05
// A two-bit counter is wrong twice after a change of way. Aliasing adds a little at any branch.
#define MISSES_PER_TAKEN 2
#define STRAY_MISSES 0.02

// One direction of one branch.
struct cause {
	double misses, most;
	double claimed; // of the samples' weight, in this round
};

struct spot_of_samples {
	double weight;
	size_t first, end; // routes
};

struct fit {
	struct cause *causes;
	size_t cause_count;
	double delays[ROUTE_LENGTH], claimed[ROUTE_LENGTH];
	route_list routes;
	VEC(struct spot_of_samples) spots;
	double unit; // of a sample
};

static const struct total *exact_of(const site_count_list *sites, size_t cause)
{
	return &sites->at[cause / DIRECTIONS].missed[cause % DIRECTIONS];
}

// To miss by falling through, a branch must have been guessed taken, which takes being taken.
static double most_misses(const struct site_count *site, size_t way)
{
	const struct total *ran = site->ran;

	if (!(site->missed[TAKEN].unit > 0 && ran[way].unit > 0))
		return INFINITY;
	if (way == TAKEN)
		return total_high(ran[TAKEN]);
	return fmin(total_high(ran[FELL]),
		    MISSES_PER_TAKEN * total_high(ran[TAKEN]) + STRAY_MISSES * ran[FELL].sum);
}

static void start(struct fit *fit, const site_count_list *sites, double misses)
{
	double executions = 0;

	for (size_t i = 0; i < ROUTE_LENGTH; i++)
		fit->delays[i] = (1 - FIRST_DECAY) * pow(FIRST_DECAY, (double)i);
	vec_for_each(site, sites)
		executions += site->ran[FELL].sum + site->ran[TAKEN].sum;
	for (size_t i = 0; i < fit->cause_count; i++) {
		const struct total *ran = sites->at[i / DIRECTIONS].ran;
		// A branch misses when it goes its rarer way.
		double rarer = sites->at[i / DIRECTIONS].can_fall
				       ? fmin(ran[FELL].sum, ran[TAKEN].sum)
				       : ran[i % DIRECTIONS].sum;

		fit->causes[i].misses = exact_of(sites, i)->sum + FIRST_SHARE * fit->unit +
					(executions > 0 ? misses * rarer / executions : 0);
		fit->causes[i].most = most_misses(&sites->at[i / DIRECTIONS], i % DIRECTIONS);
	}
}

static double intensity(const struct fit *fit, const struct route *route)
{
	return fit->causes[route->cause].misses * route->chance * fit->delays[route->distance];
}

static void share_out(struct fit *fit, struct spot_of_samples *spot)
{
	struct route *first = fit->routes.at + spot->first, *end = fit->routes.at + spot->end;
	struct route *kept = first;
	double sum = 0;

	for (const struct route *route = first; route < end; route++)
		sum += intensity(fit, route);
	for (const struct route *route = first; route < end && sum > 0; route++) {
		double share = intensity(fit, route) / sum;

		fit->causes[route->cause].claimed += share * spot->weight;
		fit->claimed[route->distance] += share * spot->weight;
		if (share >= LEAST_SHARE)
			*kept++ = *route;
	}
	spot->end = kept - fit->routes.at;
}

static void estimate_afresh(struct fit *fit, const site_count_list *sites)
{
	double sum = 0;

	for (size_t i = 0; i < fit->cause_count; i++) {
		struct cause *cause = &fit->causes[i];
		struct total claimed = { cause->claimed, .unit = fit->unit };

		cause->misses = fmin(total_pool(claimed, *exact_of(sites, i)).sum, cause->most);
		cause->claimed = 0;
	}
	for (size_t i = 0; i < ROUTE_LENGTH; i++)
		sum += fit->claimed[i];
	for (size_t i = 0; i < ROUTE_LENGTH && sum > 0; i++) {
		fit->delays[i] = fit->claimed[i] / sum;
		fit->claimed[i] = 0;
	}
}

static bool delays_fit(const struct fit *fit, bool checked)
{
	double late = 0;

	for (size_t i = checked ? ROUTE_LENGTH * 3 / 4 : ROUTE_LENGTH / 2; i < ROUTE_LENGTH; i++)
		late += fit->delays[i];
	return late <= MAX_LATE_SHARE;
}

bool skid_place(struct routes *routes, const struct branches *branches, site_count_list *sites,
		bool guess)
{
	struct fit fit = { allocate(DIRECTIONS * sites->count, sizeof(*fit.causes)),
			   DIRECTIONS * sites->count, .unit = weights_unit(branches->misses) };
	bool placed;

	routes_connect(routes, branches, sites);
	vec_for_each(landing, &branches->landings) {
		size_t first = fit.routes.count;

		routes_to(routes, landing->location, &fit.routes);
		if (fit.routes.count > first)
			vec_push(&fit.spots, (struct spot_of_samples){ landing->weight, first,
								       fit.routes.count });
	}
	start(&fit, sites, branches->misses.sum);
	for (int round = 0; round < ROUNDS; round++) {
		vec_for_each(spot, &fit.spots)
			share_out(&fit, spot);
		estimate_afresh(&fit, sites);
	}
	placed = fit.spots.count && (guess || delays_fit(&fit, branches->ops.sum > 0));
	for (size_t i = 0; placed && i < fit.cause_count; i++) {
		struct site_count *site = &sites->at[i / DIRECTIONS];

		if (site->counted && routes_know(routes, site->location))
			site->landed[i % DIRECTIONS] = fit.causes[i].misses;
	}
	vec_free(&fit.spots);
	vec_free(&fit.routes);
	free(fit.causes);
	return placed;
}
