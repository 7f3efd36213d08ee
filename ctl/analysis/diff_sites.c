// SPDX-License-Identifier: GPL-2.0-only
// Pairs the branch sites of two profiles, and tests the differences in their miss rates.
#include <math.h>

#include "analysis/diff.h"
#include "analysis/rate.h"
#include "symbols/clone.h"

#define NOTABLE_COST 0.05
#define MIN_RATE_CHANGE 0.01

// From the surest way of telling that two sites are one to the loosest.
enum likeness {
	SAME_OFFSET_AND_BUILD,
	SAME_LINE,
	SAME_FUNCTION,
	LIKENESSES,
};

static char *site_key(struct symbols *symbols, const struct branch_site *site,
		      enum likeness likeness)
{
	const struct object *object = profile_object(symbols->profile, site->location);
	bool named = site->symbol[0] != '[';
	char *function, *key;

	if (likeness == SAME_OFFSET_AND_BUILD && object->build_id.size &&
	    object->kind != OBJECT_KERNEL)
		return format_string(
			"%s %d %llx", build_id_format(&object->build_id).text, site->kind,
			(unsigned long long)symbols->profile->locations.at[site->location].offset);
	if (likeness == SAME_OFFSET_AND_BUILD && named && object->kind == OBJECT_KERNEL)
		return format_string("%s %s %llx", build_id_format(&object->build_id).text,
				     site->symbol,
				     (unsigned long long)symbols_offset(symbols, site->location));
	if (likeness == SAME_OFFSET_AND_BUILD || !named)
		return NULL;
	function = clone_origin(site->symbol);
	key = format_string("%s %d %d", function, site->kind,
			    likeness == SAME_LINE ? symbols_line(symbols, site->location).number
						  : 0);
	free(function);
	return key;
}

// Pairs the sites that are alone with their key on both sides.
static void pair_sites(struct diff *diff, const struct diff_side sides[SIDES],
		       enum likeness likeness)
{
	VEC(struct candidates {
		size_t count[SIDES];
		struct site_change *change[SIDES];
	})
	all = { 0 };
	struct pool keys = { 0 };

	vec_for_each(change, &diff->sites) {
		int side = !change->sites[BEFORE];
		struct candidates *candidates;
		char *key = !change->sites[BEFORE] != !change->sites[AFTER]
				    ? site_key(sides[side].symbols, change->sites[side], likeness)
				    : NULL;

		if (!key)
			continue;
		candidates = vec_grow_to(&all, pool_add(&keys, key, strlen(key)));
		candidates->count[side]++;
		candidates->change[side] = change;
		free(key);
	}
	vec_for_each(candidates, &all) {
		if (candidates->count[BEFORE] != 1 || candidates->count[AFTER] != 1)
			continue;
		candidates->change[BEFORE]->sites[AFTER] = candidates->change[AFTER]->sites[AFTER];
		candidates->change[AFTER]->sites[AFTER] = NULL;
	}
	vec_free(&all);
	pool_free(&keys);
}

// Where shares are unknown, the sites with rates still have an order.
static double cost_of(const struct site_change *change)
{
	double most = -1;

	for (int side = 0; side < SIDES; side++) {
		const struct branch_site *site = change->sites[side];

		if (site && !site->scant)
			most = fmax(most, site->known_share);
	}
	return most;
}

// IBS gives wide intervals, which a large change still beats.
static bool is_solid(const struct branch_site *site)
{
	return site && (!site->thin || (site->can_fall && !site->scant && !isnan(site->miss_rate)));
}

static bool site_changed(const struct site_change *change, size_t tests)
{
	const struct branch_site *before = change->sites[BEFORE], *after = change->sites[AFTER];
	const struct branch_site *only = before ? before : after;
	double difference;

	if (!before || !after)
		return is_solid(only) && only->symbol[0] != '[' &&
		       only->known_share >= NOTABLE_COST && only->miss_low >= MIN_RATE_CHANGE;
	difference = after->miss_rate - before->miss_rate;
	return is_solid(before) && is_solid(after) && fabs(difference) >= MIN_RATE_CHANGE &&
	       diff_beats_chance(difference,
				 hypot(before->miss_high - before->miss_low,
				       after->miss_high - after->miss_low) /
					 (2 * Z_95),
				 tests);
}

static int costliest_first(const void *a, const void *b)
{
	const struct site_change *x = a, *y = b;

	return x->significant != y->significant ? y->significant - x->significant
						: THREE_WAY(cost_of(y), cost_of(x));
}

static bool lacks_names(const struct diff_side *side, const char *object)
{
	vec_for_each(image, &side->symbols->images) {
		if (*image && (*image)->problem && !strcmp((*image)->object.name, object))
			return true;
	}
	return false;
}

void diff_sites(struct diff *diff, const struct diff_side sides[SIDES])
{
	size_t kept = 0, tests = 0;

	for (int side = 0; side < SIDES; side++) {
		if (!sides[side].branches.records || sides[side].branches.withheld)
			return;
	}
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(site, &sides[side].branches.sites)
			vec_grow_to(&diff->sites, diff->sites.count)->sites[side] = site;
	}
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		pair_sites(diff, sides, likeness);
	vec_for_each(change, &diff->sites) {
		tests += is_solid(change->sites[BEFORE]) && is_solid(change->sites[AFTER]);
		if (change->sites[BEFORE] || change->sites[AFTER])
			diff->sites.at[kept++] = *change;
	}
	diff->sites.count = kept;
	vec_for_each(change, &diff->sites) {
		int side = !change->sites[BEFORE];

		change->significant = site_changed(change, tests) &&
				      (change->sites[!side] ||
				       !lacks_names(&sides[!side], change->sites[side]->object));
	}
	vec_sort(&diff->sites, costliest_first);
}
