// SPDX-License-Identifier: GPL-2.0-only
// Turns the tallies into rates, costs and advice, and says what limits them.
#include <math.h>

#include "analysis/branch_advice.h"
#include "analysis/site_counts.h"

#define MIN_PENALTY 5
#define MIN_TIMED 50
#define MIN_SAMPLES 2.5

void branch_table_free(struct branch_table *table)
{
	vec_for_each(site, &table->sites)
		vec_free(&site->targets);
	vec_free(&table->sites);
	vec_free(&table->notes);
}

static void add_notes(const struct branches *branches, const struct site_counts *counts,
		      struct branch_table *table)
{
	bool unjudged = false, uncounted = false, outside = false, unknown = false, thunks = false;

	vec_for_each(site, &table->sites) {
		unjudged |= site->can_fall && isnan(site->misses) && !table->withheld;
		uncounted |= !site->scant && site->misses > 0 && !branches->records;
		outside |= !site->counted && !site->scant;
		unknown |= site->kind == BRANCH_UNKNOWN;
	}
	vec_for_each(site, &branches->sites)
		thunks |= site->thunk && site->kind == BRANCH_RETURN && site->edge_count;
	if (trigger_is_time(branches->best.trigger) && branches->records && !table->withheld)
		vec_push(
			&table->notes,
			counts->scaled
				? "Sampled by time, and corrected by the records' cycle counts."
				: "Sampled by time, so a site's slow phases weigh more than its fast ones.");
	if (20 * branches->repeats > branches->samples)
		vec_push(&table->notes,
			 "Samples often saw the same records again. The counts include "
			 "the repeats; the intervals allow for them.");
	if (unjudged)
		vec_push(&table->notes,
			 "The miss rates of conditionals are unknown: branch records leave out the "
			 "misses that fall through, and no precise samples show them. 'pmuscope "
			 "branches -- COMMAND' takes both, given PEBS or IBS.");
	if (counts->sharpened && !branches->ops.sum)
		vec_push(
			&table->notes,
			"Without precise samples, the misses that fall through are inferred from where their interrupts struck.");
	if (counts->counted > 0 && outside)
		vec_push(
			&table->notes,
			"The count of mispredictions leaves out the mode, user or kernel, of some of these sites.");
	if (uncounted)
		vec_push(&table->notes,
			 "Rates are unknown without branch records to count executions.");
	if (unknown)
		vec_push(&table->notes, "A site whose code cannot be read is just a \"branch\".");
	if (thunks)
		vec_push(&table->notes, "Tracing a retpoline back to its caller takes unfiltered "
					"branch records, which these are not.");
}

// NaN if the records do not show it.
static double measured_penalty(const struct site_tally *tally)
{
	double extra;

	if (tally->timed[0] < MIN_TIMED || tally->timed[1] < MIN_TIMED)
		return NAN;
	extra = (double)tally->cycles[1] / (double)tally->timed[1] -
		(double)tally->cycles[0] / (double)tally->timed[0];
	return extra >= MIN_PENALTY ? extra : NAN;
}

double branches_penalty(const struct branches *branches, uint32_t location)
{
	uint32_t site = table_find(&branches->site_index, location, false);

	return site == TABLE_NONE ? NAN : measured_penalty(&branches->sites.at[site]);
}

// A fixed figure beside measured ones would rank a site by whether it could be timed.
static double usual_penalty(const struct branches *branches)
{
	double cycles = 0, misses = 0;

	vec_for_each(tally, &branches->sites) {
		if (isnan(measured_penalty(tally)))
			continue;
		cycles += measured_penalty(tally) * (double)tally->timed[1];
		misses += (double)tally->timed[1];
	}
	return misses > 0 ? cycles / misses : ASSUMED_PENALTY;
}

static double weight_of(const struct site_tally *tally)
{
	return tally->misses.all + tally->misses.open_all;
}

static struct branch_site describe_site(const struct site_count *count,
					const struct site_tally *tally, double usual_penalty)
{
	double measured = measured_penalty(tally);
	double penalty = isnan(measured) ? usual_penalty : measured;

	return (struct branch_site){
		.location = count->location,
		.kind = count->kind,
		.retpoline = tally->retpoline,
		.executions = count->executions,
		.misses = count->misses,
		.misses_low = count->misses_low,
		.misses_high = count->misses_high,
		.fell_share = count->fell_share,
		.fell_misses = count->fell_misses,
		.counted = count->counted,
		.can_fall = count->can_fall,
		.scant = count->samples < MIN_SAMPLES,
		.weight = count->weight * penalty,
		.miss_rate = count->rate.value,
		.miss_low = count->rate.low,
		.miss_high = count->rate.high,
		.likely_low = count->likely_low,
		.thin = count->rate.thin,
		.cycles_lost = count->misses * penalty,
		.penalty = penalty,
		.penalty_measured = !isnan(measured),
		.predictability = history_predictability(&tally->history),
		.trips = NAN,
	};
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

static void withhold(struct branch_site *site, bool shares_too)
{
	site->predictability = NAN;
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

	if (x->scant != y->scant)
		return x->scant - y->scant;
	if (!isnan(x->weight) != !isnan(y->weight))
		return isnan(x->weight) ? 1 : -1;
	if (x->weight != y->weight && !isnan(x->weight))
		return THREE_WAY(y->weight, x->weight);
	return x->taken != y->taken ? THREE_WAY(y->taken, x->taken)
				    : THREE_WAY(x->location, y->location);
}

static void collect(const struct branches *branches, const struct site_counts *counts,
		    unsigned int kinds, const struct filter *filter, struct branch_table *table)
{
	struct symbols *symbols = branches->symbols;
	size_t *row_of = allocate(counts->sites.count, sizeof(*row_of)); // plus one
	double penalty = usual_penalty(branches), all_weight = 0;
	bool complete = true;

	for (size_t i = 0; i < counts->sites.count; i++) {
		const struct site_count *count = &counts->sites.at[i];
		const struct object *object = profile_object(symbols->profile, count->location);
		struct branch_site site;

		if (!count->listed)
			continue;
		site = describe_site(count, site_tally_at(branches, i), penalty);
		all_weight += isnan(site.weight) ? 0 : site.weight;
		complete &= !isnan(site.weight) || site.scant;
		if (!(kinds >> site.kind & 1) || (filter && !filter_admits_object(filter, object)))
			continue;
		site.symbol = symbols_name_at(symbols, site.location);
		site.object = object->name;
		vec_push(&table->sites, site);
		row_of[i] = table->sites.count;
	}
	vec_for_each(edge, &branches->edges) {
		if (row_of[edge->site])
			add_target(symbols, &table->sites.at[row_of[edge->site] - 1], edge,
				   weight_of(&branches->sites.at[edge->site]));
	}
	vec_for_each(site, &table->sites) {
		site->known_share = site->weight / (all_weight ?: 1);
		site->cost = complete ? site->known_share : NAN;
	}
	free(row_of);
}

void branches_table(const struct branches *branches, unsigned int kinds,
		    const struct filter *filter, struct branch_table *table)
{
	struct site_counts counts;

	site_counts_estimate(&counts, branches, false);
	*table = (struct branch_table){ .samples = branches->samples,
					.records = branches->records,
					.counted = counts.counted,
					.withheld = counts.withheld };
	collect(branches, &counts, kinds, filter, table);
	vec_sort(&table->sites, worst_first);
	vec_for_each(site, &table->sites) {
		vec_sort(&site->targets, most_taken_first);
		if (table->withheld)
			withhold(site, branches->best.trigger <= TRIGGER_MISPREDICTS);
	}
	branch_advice_give(table, branches->symbols);
	add_notes(branches, &counts, table);
	vec_free(&counts.sites);
}

double branch_table_explained(const struct branch_table *table, size_t sites)
{
	double misses = 0;
	bool known = false;

	for (size_t i = 0; i < table->sites.count && i < sites; i++) {
		const struct branch_site *site = &table->sites.at[i];

		if (site->counted && !isnan(site->misses)) {
			misses += site->misses;
			known = true;
		}
	}
	return known && table->counted > 0 ? fmin(misses / table->counted, 1) : NAN;
}
