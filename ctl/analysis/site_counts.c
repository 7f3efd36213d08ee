// SPDX-License-Identifier: GPL-2.0-only
// Branch records show only taken branches, so a site's figures are put together from several kinds
// of sample. It was taken as often as the records say, and fell through as often as the runs
// between them passed it. Precise samples of mispredictions give its misses in both directions. AMD
// has none, but IBS tags ops evenly and says what each branch did; few of them are misses, so the
// estimate is sharpened by imprecise samples (skid.c), within the interval that the exact evidence
// allows. Two kinds that measure the same thing are pooled. IBS's periods include ops of its own
// interrupt, so they are scaled to the taken branches that a plain counter saw.
#include "analysis/site_counts.h"

#include "analysis/falls.h"
#include "analysis/skid.h"

#define MIN_CALIBRATING_SAMPLES 20
// With this many misses tagged by IBS, a site with a tenth of them is known to 10%.
#define PLENTY_OF_TAGGED_MISSES 4000
// About a tenth of a second of decoding. Past it, IBS has to do alone.
#define MAX_DECODED_BYTES (1 << 20)
// Times the variance, which makes a 95% interval one of 99.9%.
#define LENIENCE 2.8
// What tracing alone was seen to be off by, beside chance, for the worse sites on emulated CPUs.
#define TRACING_ERROR 0.35
// And of all misses, which a lesser site may gain from a great neighbour or lose to it.
#define TRACING_LEAK 0.01
// Misses that no site was found for are spread over the sites, up to this much.
#define MAX_SPREAD 1.33
// One odd run may be a gap in the records.
#define MIN_RUNS_OF_UNREAD_CODE 1.5
// Of a sample. A site that nothing else saw is not worth listing for less.
#define LEAST_LANDED 0.1

// What the samples as a whole can say.
struct evidence {
	const struct branches *branches;
	bool rated;   // the records are a fair sample, with verdicts
	bool runs;    // and consecutive
	bool counted; // and to scale
	bool scaled;  // the records' weights are executions, be they IBS's
	bool precise; // samples of mispredictions
	double op_scale;
};

static const char *why_withheld(const struct branches *branches)
{
	if (!branches->records)
		return NULL;
	if (!branches->judged)
		return "these branch records do not say which branches were mispredicted";
	if (branches->best.trigger == TRIGGER_MISPREDICTS)
		return "the samples were triggered by mispredictions, so they see too many; "
		       "'pmuscope branches -- COMMAND' samples evenly";
	if (branches->best.trigger == TRIGGER_OTHER)
		return "the sampled event may favour mispredicted branches; "
		       "'pmuscope branches -- COMMAND' samples evenly";
	return NULL;
}

static struct evidence weigh_evidence(const struct site_counts *counts,
				      const struct branches *branches)
{
	struct evidence evidence = { branches, branches->records && !counts->withheld,
				     .op_scale = 1 };

	evidence.runs = evidence.rated && !branches->best.filtered && !branches->best.ibs;
	evidence.scaled = counts->scaled;
	evidence.counted = evidence.runs && counts->scaled;
	evidence.precise = branches->precise_misses.sum > 0.9 * branches->misses.sum;
	if (weights_samples(branches->taken) >= MIN_CALIBRATING_SAMPLES &&
	    weights_samples(branches->taken_ops) >= MIN_CALIBRATING_SAMPLES)
		evidence.op_scale = branches->taken.sum / branches->taken_ops.sum;
	return evidence;
}

static bool has_ops(const struct evidence *evidence, const struct site_count *site)
{
	return evidence->branches->ops.sum > 0 &&
	       branches_cover(evidence->branches, evidence->branches->ops_cover, site->location);
}

static struct total tagged(const struct evidence *evidence, struct weights seen)
{
	return total_scale(total_of(seen, weights_unit(evidence->branches->ops)),
			   evidence->op_scale);
}

static bool can_fall(const struct site_count *site, const struct site_tally *tally,
		     const struct evidence *evidence)
{
	if (site->kind != BRANCH_UNKNOWN || tally->edge_count > 1)
		return site->kind == BRANCH_CONDITIONAL;
	if (evidence->runs && tally->edge_count)
		return site->samples > MIN_RUNS_OF_UNREAD_CODE;
	// Only a filter for calls or returns rules it out.
	return !evidence->branches->best.filtered;
}

static void gather(struct site_count *site, const struct site_tally *tally,
		   const struct evidence *evidence)
{
	struct rate_tally records = tally->misses;
	struct weights taken;

	rate_close_cluster(&records);
	taken = (struct weights){ records.all, records.all_squared };
	site->counted = branches_cover(evidence->branches, evidence->branches->misses_cover,
				       site->location);
	site->can_fall = can_fall(site, tally, evidence);
	site->samples += weights_samples(taken) + weights_samples(tally->sampled);
	if (evidence->runs) {
		site->ran[TAKEN] = branches_recorded(evidence->branches, taken);
		site->ran[FELL].unit =
			site->ran[FELL].unit ?: branches_record_unit(evidence->branches);
	}
	if (evidence->counted)
		site->missed[TAKEN] =
			total_of((struct weights){ records.hits, records.hits_squared },
				 branches_record_unit(evidence->branches));
	for (int way = 0; way < DIRECTIONS && has_ops(evidence, site) && !tally->retpoline; way++) {
		struct total missed = tagged(evidence, tally->tagged[way][true]);
		struct total ran = total_add(tagged(evidence, tally->tagged[way][false]), missed);

		site->missed[way] = total_pool(site->missed[way], missed);
		if (!evidence->counted)
			site->ran[way] = ran;
		if (way == FELL || !evidence->branches->best.ibs)
			site->samples += total_samples(ran);
	}
	if (!site->can_fall)
		site->ran[FELL] = site->missed[FELL] = (struct total){ 0 };
}

// Its unit is 0 if the misses are not known.
static struct total exact_misses(const struct site_count *site, const struct site_tally *tally,
				 const struct evidence *evidence)
{
	const struct branches *branches = evidence->branches;
	struct total total;

	// The samples of a retpoline's misses fall in its thunk.
	if (evidence->precise && !tally->retpoline && site->counted) {
		total = total_of(tally->sampled, weights_unit(branches->misses));
		if (!site->can_fall || site->missed[TAKEN].sum > total.sum)
			total = total_pool(total, site->missed[TAKEN]);
		return total;
	}
	if (site->can_fall && !site->missed[FELL].unit)
		return (struct total){ 0 };
	return total_add(site->missed[FELL], site->missed[TAKEN]);
}

// Exact evidence overrules the imprecise only where it all but refutes it, and sets the interval.
// Where they agree, and branch records told the routes, the tracing's own interval narrows that.
static void settle_misses(struct site_count *site, struct total exact,
			  const struct evidence *evidence)
{
	double unit = weights_unit(evidence->branches->misses);
	double leak = TRACING_LEAK * evidence->branches->misses.sum;
	double landed = site->landed[FELL] + site->landed[TAKEN];
	struct total lenient = { exact.sum, LENIENCE * exact.variance, LENIENCE * exact.unit };
	struct total taken = site->missed[TAKEN];

	site->misses = landed;
	site->misses_low =
		fmax((1 - TRACING_ERROR) * total_low(total_from(landed, unit)) - leak, 0);
	site->misses_high = (1 + TRACING_ERROR) * total_high(total_from(landed, unit)) + leak;
	site->fell_misses = NAN;
	if (isnan(landed))
		site->misses_low = NAN;
	if (exact.unit > 0) {
		struct total best = exact;

		if (!isnan(landed))
			best = total_from(
				fmin(fmax(landed, total_low(lenient)), total_high(lenient)), unit);
		site->misses = best.sum;
		if (!evidence->counted || isnan(landed) || landed < total_low(exact) ||
		    landed > total_high(exact)) {
			site->misses_low = 0;
			site->misses_high = INFINITY;
		}
		site->misses_low = fmin(fmax(site->misses_low, total_low(exact)), total_low(best));
		site->misses_high =
			fmax(fmin(site->misses_high, total_high(exact)), total_high(best));
	}
	if (!site->can_fall)
		site->fell_misses = 0 * site->misses;
	else if (landed > 0)
		site->fell_misses = site->misses * site->landed[FELL] / landed;
	else if (taken.unit > 0 && total_high(taken) - total_low(taken) < site->misses)
		site->fell_misses = fmax(site->misses - taken.sum, 0);
}

// Executions come from IBS, whose own misses are a part of them.
static void rate_by_ops(struct site_count *site, struct total exact, struct total ran)
{
	site->rate = rate_of_part(exact, ran);
	site->executions = ran.sum - exact.sum + site->misses;
}

static void rate_by_runs(struct site_count *site, struct total ran)
{
	struct spread misses = { site->misses, site->misses_low, site->misses_high };

	site->executions = fmax(ran.sum, site->misses);
	site->rate = rate_of_ratio(misses, total_spread(ran), site->samples);
}

static void sharpen_rate(struct site_count *site, struct total ran, double unit)
{
	struct rate sharp;

	ran.sum = site->executions;
	sharp = rate_of_ratio(total_spread(total_from(site->misses, unit)), total_spread(ran),
			      site->samples);
	site->rate.value = sharp.value;
	site->rate.low = fmin(site->rate.low, sharp.low);
	site->rate.high = fmax(site->rate.high, sharp.high);
	site->rate.thin |= rate_is_wide(site->rate);
	site->likely_low = sharp.low;
}

// The records of a branch that is always taken hold all of its misses.
static void rate_by_records(struct site_count *site, const struct site_tally *tally,
			    const struct evidence *evidence)
{
	struct rate_tally records = tally->misses;
	struct rate rate;

	rate_close_cluster(&records);
	rate = rate_estimate(&records);
	if (!(site->rate.high - site->rate.low < rate.high - rate.low) &&
	    !(evidence->branches->best.ibs && !isnan(site->rate.value)))
		site->rate = rate;
	if (!isnan(site->misses))
		return;
	if (evidence->scaled) {
		site->misses = site->weight = records.hits;
		site->executions = records.all;
	} else if (!evidence->precise && !evidence->branches->ops.sum) {
		site->weight = records.hits;
	}
}

static void settle_rate(struct site_count *site, const struct site_tally *tally, struct total exact,
			const struct evidence *evidence)
{
	struct total ran = total_add(site->ran[FELL], site->ran[TAKEN]);
	bool by_ops = !evidence->counted && has_ops(evidence, site) && !tally->retpoline;

	site->rate = RATE_UNKNOWN;
	site->executions = (evidence->counted || by_ops) && ran.sum > 0 ? ran.sum : NAN;
	site->fell_share = ran.sum > 0 ? site->ran[FELL].sum / ran.sum : NAN;
	site->weight = site->misses;
	if (exact.unit > 0 && site->executions > 0 && by_ops)
		rate_by_ops(site, exact, ran);
	else if (!isnan(site->misses) && site->executions > 0)
		rate_by_runs(site, ran);
	if (!isnan(site->rate.value + site->landed[TAKEN]) && site->executions > 0)
		sharpen_rate(site, ran, weights_unit(evidence->branches->misses));
	if (!site->can_fall && evidence->rated && tally->edge_count)
		rate_by_records(site, tally, evidence);
	site->likely_low = fmax(site->likely_low, site->rate.low);
}

// Only the shares of the misses are estimated; their sum is counted.
static void scale_to_count(struct site_counts *counts, bool by_ops)
{
	double sum = 0, factor;

	vec_for_each(site, &counts->sites)
		sum += isnan(site->misses) || !site->counted ? 0 : site->misses;
	if (!(sum > 0))
		return;
	factor = fmin(counts->counted / sum, counts->sharpened || by_ops ? MAX_SPREAD : 1);
	vec_for_each(site, &counts->sites) {
		if (!site->counted)
			continue;
		site->misses *= factor;
		site->fell_misses *= factor;
		site->misses_low *= fmin(factor, 1);
		site->misses_high *= fmax(factor, 1);
	}
}

static bool is_listed(const struct site_count *site, const struct site_tally *tally,
		      const struct evidence *evidence)
{
	if (tally->edge_count)
		return true;
	// Its callers are charged for it.
	if (tally->thunk && evidence->runs)
		return false;
	return tally->sampled.sum + tally->tagged[FELL][false].sum + tally->tagged[FELL][true].sum +
			       tally->tagged[TAKEN][true].sum >
		       0 ||
	       site->landed[FELL] + site->landed[TAKEN] >
		       LEAST_LANDED * weights_unit(evidence->branches->misses);
}

static bool wants_skid(const struct evidence *evidence, bool guess)
{
	const struct branches *branches = evidence->branches;

	return branches->landings.count && !evidence->precise &&
	       (branches->ops.sum > 0
			? weights_samples(branches->missed_ops) < PLENTY_OF_TAGGED_MISSES
			: guess || evidence->counted);
}

void site_counts_estimate(struct site_counts *counts, const struct branches *branches, bool guess)
{
	struct routes *routes = NULL;
	struct evidence evidence;
	struct total *exact;

	*counts = (struct site_counts){
		.counted = branches->misses_cover ? branches->misses.sum : NAN,
		.scaled = 10 * branches->unscaled_samples < branches->samples,
		.withheld = why_withheld(branches),
	};
	evidence = weigh_evidence(counts, branches);
	vec_for_each(tally, &branches->sites)
		vec_push(&counts->sites, (struct site_count){ tally->location, tally->kind });
	if (wants_skid(&evidence, guess))
		routes = routes_open(branches, &counts->sites,
				     branches->ops.sum > 0 || !guess ? MAX_DECODED_BYTES
								     : UINT64_MAX);
	if (evidence.runs)
		falls_count(&counts->sites, branches);
	for (size_t i = 0; i < counts->sites.count; i++) {
		counts->sites.at[i].landed[FELL] = counts->sites.at[i].landed[TAKEN] = NAN;
		gather(&counts->sites.at[i], site_tally_at(branches, i), &evidence);
	}
	counts->sharpened = routes && skid_place(routes, branches, &counts->sites, guess);
	routes_free(routes);
	exact = allocate(counts->sites.count, sizeof(*exact));
	for (size_t i = 0; i < counts->sites.count; i++) {
		struct site_count *site = &counts->sites.at[i];

		site->listed = is_listed(site, site_tally_at(branches, i), &evidence);
		if (!site->listed)
			continue;
		exact[i] = exact_misses(site, site_tally_at(branches, i), &evidence);
		settle_misses(site, exact[i], &evidence);
	}
	if (weights_samples(branches->misses) >= MIN_CALIBRATING_SAMPLES)
		scale_to_count(counts, branches->ops.sum > 0);
	for (size_t i = 0; i < counts->sites.count; i++)
		settle_rate(&counts->sites.at[i], site_tally_at(branches, i), exact[i], &evidence);
	free(exact);
}
