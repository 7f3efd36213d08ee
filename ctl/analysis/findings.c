// SPDX-License-Identifier: GPL-2.0-only
// Looks through the tallies for what stands out.
#include "analysis/findings.h"

#include <math.h>

#include "analysis/trigger.h"

// A function's hottest line is worth loading debug information for from this share on.
#define LINE_WORTHY_SHARE 0.15
#define MIN_SAMPLES 100
#define MAX_PARTS 14

// A function belongs to the first activity with a part that occurs in its symbol.
static const struct {
	struct activity activity;
	bool kernel;
	const char *parts[MAX_PARTS];
} activities[] = {
	{ { "waiting idle", "the CPUs had nothing to run, so look at I/O and locks" },
	  true,
	  { "_idle", "safe_halt", "mwait" } },
	{ { "taking page faults", "reuse memory, or use huge pages" },
	  true,
	  { "_fault", "clear_page", "anonymous_page", "map_pages" } },
	{ { "contending for locks", "share less between threads" },
	  true,
	  { "_lock_slowpath", "futex_", "osq_lock" } },
	{ { "contending for locks", "share less between threads" },
	  false,
	  { "pthread_mutex_", "pthread_spin_", "pthread_rwlock_", "lll_lock_" } },
	{ { "allocating and freeing memory", "allocate less often, or from a pool" },
	  false,
	  { "malloc", "calloc", "realloc", "_int_free", "cfree", "unlink_chunk", "_Znwm", "_Znam",
	    "_ZdlPv" } },
	{ { "copying and clearing memory", "copy less, or in smaller pieces" },
	  false,
	  { "memcpy", "memmove", "memset" } },
	{ { "linking at start-up", "start fewer processes, or link statically" },
	  false,
	  { "_dl_relocate", "_dl_lookup", "do_lookup_x" } },
};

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

static size_t activity_of(const char *symbol, bool kernel)
{
	for (size_t i = 0; symbol && i < ARRAY_SIZE(activities); i++) {
		for (const char *const *part = activities[i].parts; *part; part++) {
			if (activities[i].kernel == kernel && strstr(symbol, *part))
				return i;
		}
	}
	return ARRAY_SIZE(activities);
}

static void survey_functions(struct findings *findings, const struct sums *functions,
			     struct symbols *symbols, double total)
{
	const struct objects *all = &symbols->profile->tasks.objects;
	double shares[ARRAY_SIZE(activities) + 1] = { 0 };
	struct sums objects = { 0 };
	size_t named = 0;

	vec_for_each(sum, &functions->all) {
		const struct function *function = &symbols->functions.at[sum->id];
		bool kernel = object_in_kernel(&all->all.at[function->object]);
		double share = sum->amount.weight / total;

		if (sum->event != findings->event)
			continue;
		add_to(&objects, function->object, 0, &sum->amount);
		shares[activity_of(function->symbol, kernel)] += share;
		findings->kernel_share += kernel ? share : 0;
		findings->top_ten_share += named++ < 10 ? share : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++) {
		if (shares[i] > findings->activity_share) {
			findings->activity = &activities[i].activity;
			findings->activity_share = shares[i];
		}
	}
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

static void compare_events(struct findings *findings, const struct sums *functions,
			   struct symbols *symbols, const struct sum *hottest)
{
	const struct source *source = symbols->profile->source;
	bool *seen = allocate(source->events.count, sizeof(*seen));

	vec_for_each(sum, &functions->all) {
		enum trigger trigger = trigger_at(source, sum->event);
		bool solid = sum->amount.samples >= MIN_SAMPLES;

		if (trigger == TRIGGER_INSTRUCTIONS && sum->id == hottest->id && solid &&
		    trigger_at(source, hottest->event) == TRIGGER_CYCLES && isnan(findings->ipc) &&
		    !event_is_ibs_op(&source->events.at[sum->event]) && source->events.count <= 4)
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

static void conclude(struct findings *findings, const struct hotspots *hotspots,
		     const struct sums *functions, struct symbols *symbols)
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
	survey_functions(findings, functions, symbols, total.weight);
	compare_events(findings, functions, symbols, hottest);
	if (findings->function && findings->function_share >= LINE_WORTHY_SHARE)
		find_line(findings, hotspots, symbols, hottest);
	if (profile->totals.mispredicted && total.samples == profile->totals.samples &&
	    trigger_at(profile->source, hottest->event) > TRIGGER_MISPREDICTS)
		findings->mispredicted_share = (double)profile->totals.mispredicted /
					       (double)profile->totals.branch_records;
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
		conclude(findings, hotspots, &functions, symbols);
	vec_free(&functions.all);
	return findings->samples;
}

void findings_free(struct findings *findings)
{
	free(findings->line);
	vec_free(&findings->others);
}
