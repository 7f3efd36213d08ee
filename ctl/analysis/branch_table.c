// SPDX-License-Identifier: GPL-2.0-only
// Turns the tallies into rates, costs and advice, and says what limits them.
#include <math.h>

#include "analysis/branches.h"

#define MIN_PENALTY 5
#define MIN_TIMED 50
#define MISS_RATE_OF_NOTE 0.05
#define DOMINANT_SHARE 0.75
#define SORTABLE_TARGETS 8

void branch_table_free(struct branch_table *table)
{
	vec_for_each(site, &table->sites)
		vec_free(&site->targets);
	vec_free(&table->sites);
	vec_free(&table->notes);
}

static const char *why_withheld(const struct branches *branches)
{
	if (!branches->records)
		return NULL;
	if (!branches->judged)
		return "these branch records do not say which branches were mispredicted";
	if (branches->trigger == TRIGGER_MISPREDICTS)
		return "the samples were triggered by mispredictions, so they see too many; "
		       "'pmuscope branches -- COMMAND' samples evenly";
	if (branches->trigger == TRIGGER_OTHER)
		return "the sampled event may favour mispredicted branches; "
		       "'pmuscope branches -- COMMAND' samples evenly";
	return NULL;
}

static bool is_scaled(const struct branches *branches)
{
	return 10 * branches->unscaled_samples < branches->samples;
}

static void add_notes(const struct branches *branches, struct branch_table *table)
{
	bool conditional = false, unknown = false, thunks = false;

	vec_for_each(site, &table->sites) {
		conditional |= site->kind == BRANCH_CONDITIONAL;
		unknown |= site->kind == BRANCH_UNKNOWN;
	}
	vec_for_each(site, &branches->sites)
		thunks |= site->thunk && site->kind == BRANCH_RETURN && site->edge_count;
	if (trigger_is_time(branches->trigger) && branches->records && !table->withheld)
		vec_push(
			&table->notes,
			is_scaled(branches)
				? "Sampled by time, and corrected by the records' cycle counts."
				: "Sampled by time, so a site's slow phases weigh more than its fast ones.");
	if (20 * branches->repeats > branches->samples)
		vec_push(&table->notes,
			 "Samples often saw the same records again. The counts include "
			 "the repeats; the intervals allow for them.");
	if (conditional)
		vec_push(&table->notes,
			 "Only taken branches are recorded: a conditional's figures "
			 "leave out the times that it fell through, and their misses.");
	if (unknown)
		vec_push(&table->notes, "A site whose code cannot be read is just a \"branch\".");
	if (thunks)
		vec_push(&table->notes, "Tracing a retpoline back to its caller takes unfiltered "
					"branch records, which these are not.");
}

static void measure_penalty(const struct site_tally *tally, struct branch_site *site)
{
	double extra;

	site->penalty = ASSUMED_PENALTY;
	if (tally->timed[0] < MIN_TIMED || tally->timed[1] < MIN_TIMED)
		return;
	extra = (double)tally->cycles[1] / (double)tally->timed[1] -
		(double)tally->cycles[0] / (double)tally->timed[0];
	site->penalty_measured = extra >= MIN_PENALTY;
	if (site->penalty_measured)
		site->penalty = extra;
}

static double weight_of(const struct site_tally *tally)
{
	return tally->misses.all + tally->misses.open_all;
}

// `cost` is left in units of weight.
static struct branch_site describe_site(const struct branches *branches,
					const struct site_tally *tally)
{
	struct rate rate = rate_estimate(&tally->misses);
	struct branch_site site = {
		.location = tally->location,
		.kind = tally->kind,
		.retpoline = tally->retpoline,
		.miss_rate = rate.value,
		.miss_low = rate.low,
		.miss_high = rate.high,
		.thin = rate.thin,
		.predictability = history_predictability(&tally->history),
	};

	measure_penalty(tally, &site);
	site.cost = weight_of(tally) * rate.value * site.penalty;
	site.cycles_lost = is_scaled(branches) ? site.cost : NAN;
	return site;
}

static void add_target(struct symbols *symbols, struct branch_site *site,
		       const struct edge_tally *edge, double site_weight)
{
	site->taken += edge->taken;
	site->mispredicted += edge->mispredicted;
	vec_push(&site->targets, (struct branch_target){
					 .location = edge->target,
					 .symbol = symbols_name_at(symbols, edge->target),
					 .offset = symbols_offset(symbols, edge->target),
					 .taken = edge->taken,
					 .mispredicted = edge->mispredicted,
					 .share = edge->weight / site_weight,
					 .miss_rate = edge->mispredicted_weight / edge->weight,
				 });
}

static const char *advise_indirect(const struct branch_site *site)
{
	double dominant = site->targets.at[0].share, covered = 0;

	for (size_t i = 0; i < site->targets.count && i < SORTABLE_TARGETS; i++)
		covered += site->targets.at[i].share;
	if (site->retpoline && dominant >= DOMINANT_SHARE)
		return "A retpoline misses by design: test for the dominant target and call it directly.";
	if (site->retpoline)
		return "A retpoline misses by design: turn the common targets into direct calls.";
	if (dominant >= DOMINANT_SHARE)
		return "Guard the dominant target: test for it and call it directly, so that it can be inlined.";
	if (1 - site->predictability < site->miss_rate / 2)
		return "The target follows a pattern that this CPU does not keep up with: give each case a dispatch of its own.";
	if (covered >= 0.9)
		return "Sort or group the work by type, so that the same target comes many times in a row.";
	return "Nothing will help the predictor here: dispatch less often, or do more per dispatch.";
}

static const char *advise(const struct branch_site *site)
{
	if (site->thin || !(site->miss_low >= MISS_RATE_OF_NOTE))
		return NULL;
	if (BRANCH_KINDS_INDIRECT >> site->kind & 1)
		return advise_indirect(site);
	if (site->kind == BRANCH_CONDITIONAL && site->miss_low >= 4 * MISS_RATE_OF_NOTE)
		return "Make it branch-free, or order the data so that it goes the same way in long runs.";
	return NULL;
}

static void withhold(struct branch_site *site, bool shares_too)
{
	site->miss_rate = site->miss_low = site->miss_high = NAN;
	site->cost = site->cycles_lost = site->predictability = NAN;
	vec_for_each(target, &site->targets) {
		target->miss_rate = NAN;
		if (shares_too)
			target->share = NAN;
	}
}

static int most_taken_first(const void *a, const void *b)
{
	const struct branch_target *x = a, *y = b;

	return x->share != y->share ? THREE_WAY(y->share, x->share)
				    : THREE_WAY(x->location, y->location);
}

static int worst_first(const void *a, const void *b)
{
	const struct branch_site *x = a, *y = b;

	if (x->cost != y->cost)
		return THREE_WAY(y->cost, x->cost);
	return x->taken != y->taken ? THREE_WAY(y->taken, x->taken)
				    : THREE_WAY(x->location, y->location);
}

static void collect(const struct branches *branches, unsigned int kinds,
		    const struct filter *filter, struct branch_table *table)
{
	struct symbols *symbols = branches->symbols;
	size_t *row_of = allocate(branches->sites.count, sizeof(*row_of)); // plus one
	double all_cost = 0;

	vec_for_each(tally, &branches->sites) {
		const struct object *object = profile_object(symbols->profile, tally->location);
		struct branch_site site;

		if (!tally->edge_count)
			continue;
		site = describe_site(branches, tally);
		all_cost += site.cost;
		if (!(kinds >> site.kind & 1) || (filter && !filter_admits_object(filter, object)))
			continue;
		site.symbol = symbols_name_at(symbols, site.location);
		site.object = object->name;
		vec_push(&table->sites, site);
		row_of[tally - branches->sites.at] = table->sites.count;
	}
	vec_for_each(edge, &branches->edges) {
		if (row_of[edge->site])
			add_target(symbols, &table->sites.at[row_of[edge->site] - 1], edge,
				   weight_of(&branches->sites.at[edge->site]));
	}
	vec_for_each(site, &table->sites)
		site->cost = all_cost > 0 ? site->cost / all_cost : 0;
	free(row_of);
}

void branches_table(const struct branches *branches, unsigned int kinds,
		    const struct filter *filter, struct branch_table *table)
{
	*table = (struct branch_table){ .samples = branches->samples,
					.records = branches->records,
					.withheld = why_withheld(branches) };
	collect(branches, kinds, filter, table);
	vec_sort(&table->sites, worst_first);
	vec_for_each(site, &table->sites) {
		vec_sort(&site->targets, most_taken_first);
		if (table->withheld)
			withhold(site, branches->trigger <= TRIGGER_MISPREDICTS);
		site->advice = advise(site);
	}
	add_notes(branches, table);
}
