// SPDX-License-Identifier: GPL-2.0-only
// Looks through the tallies for what stands out. A figure that mixes events is given only where the
// recording shows that they count the same code over the same time.
#include "analysis/findings.h"

#include <math.h>

#include "analysis/trigger.h"

// A function's hottest line is worth loading debug information for from this share on.
#define LINE_WORTHY_SHARE 0.15
#define MIN_SAMPLES 100
#define AMD_OPS 0xc1
#define INTEL_REF_CYCLES 0x300

struct sum {
	uint32_t id, event;
	struct hot_amount amount;
};

struct sums {
	VEC(struct sum) all;
	struct table index;
};

static void add_to(struct sums *sums, uint32_t id, uint32_t event, const struct hot_amount *amount)
{
	hot_amount_add(
		&table_element(&sums->index, &sums->all, id, event, (struct sum){ id, event })
			 ->amount,
		amount);
}

static int largest_first(const void *a, const void *b)
{
	const struct sum *x = a, *y = b;

	return THREE_WAY(y->amount.weight, x->amount.weight);
}

// The index is of no use afterwards.
static void rank(struct sums *sums)
{
	table_free(&sums->index);
	vec_sort(&sums->all, largest_first);
}

static struct hot_amount total_of(const struct sums *sums, uint32_t event)
{
	struct hot_amount total = { 0 };

	vec_for_each(sum, &sums->all) {
		if (sum->event == event)
			hot_amount_add(&total, &sum->amount);
	}
	return total;
}

static void survey_functions(struct findings *findings, const struct sums *functions,
			     struct symbols *symbols, double total)
{
	const struct objects *all = &symbols->profile->tasks.objects;
	struct sums objects = { 0 };
	size_t named = 0;

	vec_for_each(sum, &functions->all) {
		const struct function *function = &symbols->functions.at[sum->id];
		bool kernel = object_in_kernel(&all->all.at[function->object]);
		double share = sum->amount.weight / total;

		if (sum->event != findings->event)
			continue;
		add_to(&objects, function->object, 0, &sum->amount);
		findings->kernel_share += kernel ? share : 0;
		findings->top_ten_share += named++ < 10 ? share : 0;
	}
	findings->kernel_share -= findings->activities.shares[ACTIVITY_IDLE];
	rank(&objects);
	if (objects.all.count) {
		findings->hottest_object = all->all.at[objects.all.at->id].name;
		findings->object_share = objects.all.at->amount.weight / total;
	}
	vec_free(&objects.all);
}

static uint32_t leaf_of(const struct hotspots *hotspots, const struct hot_tally *tally)
{
	size_t depth;

	return *hotspots_stack(hotspots, tally, &depth);
}

static void find_line(struct findings *findings, const struct hotspots *hotspots,
		      struct symbols *symbols, const struct sum *hottest)
{
	struct table first_on_line = { 0 };
	struct source_frame frames[MAX_FRAMES];
	struct sums lines = { 0 };

	vec_for_each(tally, &hotspots->tallies) {
		uint32_t location = leaf_of(hotspots, tally);
		struct source_line line;

		if (hotspots_context(hotspots, tally->context).event != hottest->event ||
		    symbols_function(symbols, location) != hottest->id)
			continue;
		line = symbols_line(symbols, location);
		if (line.path)
			add_to(&lines,
			       table_intern(&first_on_line, (uintptr_t)line.path, line.number,
					    location),
			       0, &tally->amount);
	}
	rank(&lines);
	if (lines.all.count) {
		if (symbols_frames(symbols, lines.all.at->id, frames) > 1)
			findings->inlined = frames[0].function;
		findings->line = source_line_text(frames[0].line);
		findings->line_share = lines.all.at->amount.weight / hottest->amount.weight;
	}
	vec_free(&lines.all);
	table_free(&first_on_line);
}

static enum trigger trigger_at(const struct source *source, uint32_t event)
{
	return trigger_of(&source->events.at[event], &source->origin);
}

static bool is_generic(const struct source_event *event, uint32_t code)
{
	return event->attr.type == PERF_TYPE_HARDWARE && (uint32_t)event->attr.config == code;
}

// AMD's micro-ops are no instructions, and reference cycles do not follow the clock.
static bool give_ipc(const struct source *source, uint32_t instructions, uint32_t cycles)
{
	const struct source_event *above = &source->events.at[instructions];
	const struct source_event *below = &source->events.at[cycles];

	return trigger_at(source, instructions) == TRIGGER_INSTRUCTIONS &&
	       trigger_at(source, cycles) == TRIGGER_CYCLES && !event_is_ibs_op(above) &&
	       (above->attr.config & UINT8_MAX) != AMD_OPS &&
	       !is_generic(below, PERF_COUNT_HW_REF_CPU_CYCLES) &&
	       !(below->attr.type == PERF_TYPE_RAW && below->attr.config == INTEL_REF_CYCLES) &&
	       source->events.count <= MAX_SIMULTANEOUS_EVENTS;
}

static void compare_events(struct findings *findings, const struct sums *functions,
			   struct symbols *symbols, const struct sum *hottest)
{
	const struct source *source = symbols->profile->source;
	bool *seen = allocate(source->events.count, sizeof(*seen));

	vec_for_each(sum, &functions->all) {
		enum trigger trigger = trigger_at(source, sum->event);
		bool solid = sum->amount.samples >= MIN_SAMPLES;

		if (sum->id == hottest->id && solid && hottest->amount.samples >= MIN_SAMPLES &&
		    isnan(findings->ipc) && !findings->rivalled &&
		    !profile_lost(symbols->profile) && give_ipc(source, sum->event, hottest->event))
			findings->ipc = sum->amount.weight / hottest->amount.weight;
		if (!seen[sum->event] && sum->event != hottest->event &&
		    trigger <= TRIGGER_MISPREDICTS && solid && symbols->functions.at[sum->id].end)
			vec_push(&findings->others,
				 (struct other_event){
					 sum->event, symbols_name(symbols, sum->id),
					 sum->amount.weight /
						 total_of(functions, sum->event).weight });
		seen[sum->event] = true;
	}
	free(seen);
}

static const struct sum *choose_hottest(const struct sums *functions, const struct source *source)
{
	vec_for_each(sum, &functions->all) {
		if (trigger_is_time(trigger_at(source, sum->event)))
			return sum;
	}
	return functions->all.at;
}

static bool has_rival(const struct sums *functions, const struct source *source, uint32_t event)
{
	vec_for_each(sum, &functions->all) {
		if (sum->event != event && trigger_is_time(trigger_at(source, sum->event)))
			return true;
	}
	return false;
}

// The totals are the whole recording's, and a trigger that favours mispredictions would skew them.
static void rate_branches(struct findings *findings, const struct profile *profile)
{
	const struct profile_totals *totals = &profile->totals;
	const struct source_event *event = &profile->source->events.at[findings->event];
	uint64_t judged = totals->mispredicted + totals->predicted;

	if (judged < MIN_SAMPLES || !totals->predicted || findings->samples != totals->samples ||
	    trigger_at(profile->source, findings->event) <= TRIGGER_MISPREDICTS)
		return;
	findings->mispredicted_share = (double)totals->mispredicted / (double)judged;
	findings->some_branches = event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
				  !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY);
}

static void conclude(struct findings *findings, const struct hotspots *hotspots,
		     const struct sums *functions, struct symbols *symbols,
		     const struct filter *filter)
{
	const struct profile *profile = symbols->profile;
	const struct sum *hottest = choose_hottest(functions, profile->source);
	const struct function *function = &symbols->functions.at[hottest->id];
	struct hot_amount total = total_of(functions, hottest->event);

	findings->event = hottest->event;
	findings->samples = total.samples;
	findings->function = function->end ? symbols_name(symbols, hottest->id) : NULL;
	findings->object = profile->tasks.objects.all.at[function->object].name;
	findings->function_share = hottest->amount.weight / total.weight;
	findings->rivalled = has_rival(functions, profile->source, hottest->event);
	activities_find(&findings->activities, hotspots, symbols, filter, hottest->event);
	survey_functions(findings, functions, symbols, total.weight);
	compare_events(findings, functions, symbols, hottest);
	if (findings->function && findings->function_share >= LINE_WORTHY_SHARE)
		find_line(findings, hotspots, symbols, hottest);
	rate_branches(findings, profile);
}

bool findings_gather(struct findings *findings, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct filter *filter)
{
	struct sums functions = { 0 };

	*findings = (struct findings){ .ipc = NAN, .mispredicted_share = NAN };
	vec_for_each(tally, &hotspots->tallies) {
		uint32_t location = leaf_of(hotspots, tally);

		if (filter_admits_object(filter, profile_object(symbols->profile, location)))
			add_to(&functions, symbols_function(symbols, location),
			       hotspots_context(hotspots, tally->context).event, &tally->amount);
	}
	rank(&functions);
	if (functions.all.count)
		conclude(findings, hotspots, &functions, symbols, filter);
	vec_free(&functions.all);
	return findings->samples;
}

void findings_free(struct findings *findings)
{
	free(findings->line);
	vec_free(&findings->others);
}
