// SPDX-License-Identifier: GPL-2.0-only
// Gives each event its job, and adds its samples to the instructions and runs that they saw.
#include "analysis/code.h"

#include <math.h>

#include "analysis/site_counts.h"

#define AMD_RETIRED_OPS 0xc1
#define MIN_CALIBRATING_SAMPLES 20

struct code *code_new(struct symbols *symbols)
{
	struct code *code = allocate(1, sizeof(*code));

	code->symbols = symbols;
	return code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	vec_free(&code->functions);
	vec_free(&code->spots);
	vec_free(&code->runs);
	vec_free(&code->loads);
	vec_for_each(touches, &code->touches)
		touches_free(touches);
	vec_free(&code->touches);
	calls_free(&code->calls);
	vec_free(&code->events);
	vec_free(&code->spot_at);
	table_free(&code->run_index);
	branches_free(code->branches);
	focus_free(&code->focus);
	free(code);
}

static enum count_basis basis_of(const struct source_event *event, const struct window_rules *rules,
				 const struct origin *origin)
{
	bool records = rules->usable && !rules->filtered && !rules->ibs;

	if (records && rules->trigger == TRIGGER_TAKEN)
		return COUNTS_RECORDS;
	if (rules->trigger != TRIGGER_INSTRUCTIONS)
		return records && rules->trigger == TRIGGER_CYCLES ? COUNTS_TIMED_RECORDS
								   : COUNTS_NONE;
	return event_is_ibs_op(event) ||
			       (origin_is_amd(origin) && event->attr.config == AMD_RETIRED_OPS)
		       ? COUNTS_OPS
		       : COUNTS_INSTRUCTIONS;
}

static void learn_event(struct code *code, const struct source *source)
{
	const struct source_event *event = &source->events.at[code->events.count];
	struct code_event fresh = { window_rules_of(event, &source->origin) };
	enum trigger trigger = fresh.rules.trigger;

	fresh.basis = basis_of(event, &fresh.rules, &source->origin);
	fresh.repeats = trigger_repeats(source, code->events.count);
	fresh.is_misses = trigger_is_every_miss(event, &source->origin);
	vec_push(&code->events, fresh);
	if (fresh.repeats || code->spots.count)
		return;
	if (fresh.basis > code->basis)
		code->basis = fresh.basis;
	if (trigger_is_time(trigger) && trigger > code->time_trigger) {
		code->time_trigger = trigger;
		code->time_event = event->name;
	}
	code->sampled_mispredicts |= fresh.is_misses;
	code->skids |= fresh.is_misses && event->attr.precise_ip < 2;
	if (!code->branches &&
	    (code->skids || fresh.basis == COUNTS_RECORDS || fresh.basis == COUNTS_TIMED_RECORDS))
		code->branches = branches_new(code->symbols);
}

static struct code_function *function_of(struct code *code, uint32_t location)
{
	return vec_grow_to(&code->functions, symbols_function(code->symbols, location));
}

static struct spot *spot_of(struct code *code, uint32_t location)
{
	uint32_t *index = vec_grow_to(&code->spot_at, location);

	if (!*index) {
		struct code_function *function = function_of(code, location);

		vec_push(&code->spots, (struct spot){ location, function - code->functions.at,
						      function->first_spot });
		*index = function->first_spot = code->spots.count;
	}
	return &code->spots.at[*index - 1];
}

// NULL outside the focus.
static struct spot *spot_of_sample(struct code *code, const struct sample *sample)
{
	struct profile *profile = code->symbols->profile;
	uint32_t location;

	if (focus_excludes(&code->focus, profile, sample))
		return NULL;
	location = profile_locate_ip(profile, sample);
	// With execution counts, a loop's account takes in the functions that it calls.
	if (!code->basis)
		focus_learn(&code->focus, code->symbols, location);
	return spot_of(code, location);
}

static void add_amounts(struct amount *sum, struct amount more)
{
	sum->weight += more.weight;
	sum->samples += more.samples;
}

static void add_amount(struct amount *amount, double weight)
{
	add_amounts(amount, (struct amount){ weight, 1 });
}

static void add_run(struct code *code, const struct run *seen)
{
	uint32_t index = table_intern(&code->run_index, seen->first, seen->last, code->runs.count);
	struct run *run;

	if (index == code->runs.count) {
		struct code_function *function = function_of(code, seen->last);

		vec_push(&code->runs, (struct run){ seen->first, seen->last, function->first_run });
		function->first_run = code->runs.count;
	}
	run = &code->runs.at[index];
	run->executions.weight += seen->executions.weight;
	run->executions.samples += run->cluster != seen->cluster;
	run->cluster = seen->cluster;
	run->mispredicts += seen->mispredicts;
}

static size_t next_ordinary(const struct window *window, size_t i)
{
	while (i < window->count && !window_is_ordinary(&window->entries[i]))
		i++;
	return i;
}

// The oldest record has no run before it, so the others stand for it too. An interrupt's records
// are passed over, since the code goes on where it stopped.
static void add_runs(struct code *code, const struct sample *sample, const struct window *window)
{
	struct profile *profile = code->symbols->profile;
	size_t ends[MAX_BRANCH_DEPTH], count = 0, weighed = 0;

	for (size_t i = next_ordinary(window, window->first); i < window->count;
	     i = next_ordinary(window, i + 1)) {
		ends[count++] = i;
		weighed += i < window->end;
	}
	weighed -= count && weighed == count;
	for (size_t i = 0; i < weighed; i++) {
		const struct perf_branch_entry *end = &window->entries[ends[i]];
		uint64_t start = window->entries[ends[i + 1]].to;
		double weight = window->weights[ends[i]] * (double)(window->end - window->first) /
				(double)weighed;
		uint32_t last = profile_locate(profile, sample, end->from);

		calls_add(&code->calls, code->symbols, last,
			  profile_locate(profile, sample, end->to), weight);
		if (end->from - start < MAX_FUNCTION_BYTES)
			add_run(code, &(struct run){ profile_locate(profile, sample, start), last,
						     .cluster = window->cluster,
						     .executions.weight = weight,
						     .mispredicts = weight * end->mispred });
	}
}

static void add_records(struct code *code, struct window_rules *rules, const struct sample *sample)
{
	struct window window;

	if (!window_open(&window, rules, &code->memory, sample))
		return;
	code->windows++;
	code->unscaled_windows += !window.scaled;
	if (window.scaled)
		add_runs(code, sample, &window);
}

static void add_load(struct code *code, struct spot *spot, const struct sample *sample)
{
	code->sampled_loads = true;
	if (!spot)
		return;
	if (!spot->load)
		spot->load = code->loads.count + 1;
	load_add(vec_grow_to(&code->loads, spot->load - 1), code->symbols->profile->source, sample);
}

static void add_access(struct code *code, struct spot *spot, const struct sample *sample)
{
	code->sampled_stores |= sample_is_store(sample);
	if (!spot->touches)
		spot->touches = code->touches.count + 1;
	touches_add(vec_grow_to(&code->touches, spot->touches - 1), sample);
}

// Without cycles or a clock, the first event that takes a sample has to do.
static bool stands_for_time(struct code *code, const struct sample *sample)
{
	const struct code_event *event = &code->events.at[sample->event];

	if (trigger_is_time(code->time_trigger))
		return event->rules.trigger == code->time_trigger && !event->repeats;
	if (!code->time.samples) {
		code->fallback_event = sample->event;
		code->time_event = code->symbols->profile->source->events.at[sample->event].name;
	}
	return sample->event == code->fallback_event;
}

static void add_time(struct code *code, struct spot *spot, struct amount time)
{
	add_amounts(&code->time, time);
	if (!spot)
		return;
	add_amounts(&spot->time, time);
	add_amounts(&code->functions.at[spot->function].time, time);
}

void code_add_time(struct code *code, uint32_t location, struct amount time)
{
	add_time(code, spot_of(code, location), time);
}

static void add_ops(struct code *code, const struct code_event *event, const struct spot *spot,
		    double weight)
{
	if (event->rules.ibs && !event->repeats) {
		add_amount(&code->ibs_ops, weight);
	} else if (!event->rules.ibs && event->repeats) {
		add_amount(&code->counted_ops, weight);
		if (spot)
			add_amount(&code->functions.at[spot->function].counted_ops, weight);
	}
}

static void add_retired(struct code *code, struct spot *spot, const struct sample *sample)
{
	add_amount(&spot->retired, (double)sample->period);
	if (sample->ibs_branch.to)
		calls_add(&code->calls, code->symbols, spot->location,
			  profile_locate(code->symbols->profile, sample, sample->ibs_branch.to),
			  (double)sample->period);
}

void code_add(struct code *code, const struct sample *sample)
{
	struct profile *profile = code->symbols->profile;
	double weight = (double)sample->period;
	struct code_event *event;
	struct spot *spot;

	while (code->events.count < profile->source->events.count)
		learn_event(code, profile->source);
	event = &code->events.at[sample->event];
	spot = spot_of_sample(code, sample);
	if (stands_for_time(code, sample))
		add_time(code, spot, (struct amount){ weight, 1 });
	if (sample_is_load(sample))
		add_load(code, spot, sample);
	if (spot && (sample_is_load(sample) || sample_is_store(sample)))
		add_access(code, spot, sample);
	if (event->basis == COUNTS_OPS && !sample_in_kernel(sample))
		add_ops(code, event, spot, weight);
	if (code->branches)
		branches_add(code->branches, sample);
	code->unsettled = code->skids;
	if (event->repeats)
		return;
	if (spot && event->is_misses)
		add_amount(&spot->mispredicts, weight);
	if (!event->basis || event->basis != code->basis)
		return;
	if (event->rules.trigger != TRIGGER_INSTRUCTIONS)
		add_records(code, &event->rules, sample);
	else if (spot)
		add_retired(code, spot, sample);
}

void code_settle(struct code *code)
{
	struct site_counts counts;
	double unit, untraced;

	if (!code->unsettled)
		return;
	code->unsettled = false;
	site_counts_estimate(&counts, code->branches, true);
	unit = weights_unit(code->branches->misses) ?: 1;
	vec_for_each(spot, &code->spots)
		spot->mispredicts = (struct amount){ 0 };
	untraced = code->branches->misses.sum;
	vec_for_each(site, &counts.sites) {
		if (!site->listed || !(site->misses > 0))
			continue;
		add_amounts(&spot_of(code, site->location)->mispredicts,
			    (struct amount){ site->misses, (uint64_t)round(site->misses / unit) });
		untraced -= site->misses;
	}
	// What no branch accounts for stays where it struck, which is still in the right loop.
	vec_for_each(landing, &code->branches->landings)
		spot_of(code, landing->location)->mispredicts.weight +=
			fmax(untraced, 0) * landing->weight / code->branches->misses.sum;
	vec_free(&counts.sites);
}

enum count_basis code_basis(const struct code *code)
{
	bool records = code->basis == COUNTS_RECORDS || code->basis == COUNTS_TIMED_RECORDS;

	return records && code->unscaled_windows * 10 > code->windows ? COUNTS_NONE : code->basis;
}

double code_ibs_surplus(const struct code *code)
{
	if (code->counted_ops.samples < MIN_CALIBRATING_SAMPLES || !code->ibs_ops.samples)
		return 0;
	return fmax(code->ibs_ops.weight - code->counted_ops.weight, 0) /
	       (double)code->ibs_ops.samples;
}

const char *count_basis_name(enum count_basis basis)
{
	static const char *const names[] = {
		[COUNTS_TIMED_RECORDS] = "timed branch records",
		[COUNTS_OPS] = "samples of micro-ops",
		[COUNTS_INSTRUCTIONS] = "samples of instructions",
		[COUNTS_RECORDS] = "branch records",
	};

	return names[basis];
}

double code_activity(const struct code *code, uint32_t function)
{
	double activity = 0;

	code_for_each(run, &code->runs, code->functions.at[function].first_run)
		activity += run->executions.weight;
	code_for_each(spot, &code->spots, code->functions.at[function].first_spot)
		activity += spot->retired.weight;
	return activity;
}

bool code_admits(const struct code *code, const struct filter *filter, uint32_t function)
{
	const struct symbols *symbols = code->symbols;

	return !filter ||
	       filter_admits_object(filter, &symbols->profile->tasks.objects.all
						     .at[symbols->functions.at[function].object]);
}
