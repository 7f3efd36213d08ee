// SPDX-License-Identifier: GPL-2.0-only
// Between two branch records the code ran straight through, so each branch there fell through. It
// takes only addresses to see which sites those are, so this works for generated code too.
#include "analysis/falls.h"

static int by_place(const void *a, const void *b, void *data)
{
	const struct profile *profile = data;
	const struct location *x =
		&profile->locations.at[(*(struct site_count *const *)a)->location];
	const struct location *y =
		&profile->locations.at[(*(struct site_count *const *)b)->location];

	return x->object != y->object ? THREE_WAY(x->object, y->object)
				      : THREE_WAY(x->offset, y->offset);
}

void falls_count(site_count_list *sites, const struct branches *branches)
{
	struct profile *profile = branches->symbols->profile;
	const struct location *places = profile->locations.at;
	VEC(struct site_count *) order = { 0 };

	vec_for_each(site, sites) {
		if (site->kind == BRANCH_CONDITIONAL || site->kind == BRANCH_UNKNOWN)
			vec_push(&order, site);
	}
	if (order.count)
		qsort_r(order.at, order.count, sizeof(struct site_count *), by_place, profile);
	vec_for_each(run, &branches->runs) {
		struct location first = places[run->first];
		struct location last = places[branches->sites.at[run->site].location];
		struct weights seen = run->closed;
		struct total total;
		size_t i = vec_search(&order, site,
				      places[(*site)->location].object != first.object
					      ? places[(*site)->location].object > first.object
					      : places[(*site)->location].offset >= first.offset);

		weights_add(&seen, run->open);
		total = branches_recorded(branches, seen);
		for (; first.object == last.object && i < order.count &&
		       places[order.at[i]->location].object == last.object &&
		       places[order.at[i]->location].offset < last.offset;
		     i++) {
			struct total *fell = &order.at[i]->ran[FELL];
			// The same windows may hold all the runs, so their errors add in full.
			double error = sqrt(fell->variance) + sqrt(total.variance);

			*fell = total_add(*fell, total);
			fell->variance = error * error;
			order.at[i]->samples += weights_samples(seen);
		}
	}
	vec_free(&order);
}
