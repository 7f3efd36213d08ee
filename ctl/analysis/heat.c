// SPDX-License-Identifier: GPL-2.0-only
// Tallies IBS's branches and load latencies by stack, and scales the rates for colouring.
#include "analysis/heat.h"

#include <math.h>

#include "analysis/load.h"
#include "analysis/trigger.h"

#define MAX_EVENT_HEATS 6
// A rate needs this many samples, branches or ops behind it.
#define MIN_SAMPLES 10
#define MIN_BRANCHES 30
#define MIN_OPS 30
// The hottest frame that is at least this wide tops the scale.
#define MIN_SCALING_SHARE 0.02
// No lower, so that a program that predicts well is not painted red.
#define LEAST_TOP_MISPREDICTIONS 5

// The events of `contents`. Their measures follow FLAME_WIDTH, and those of other series follow.
enum content {
	CONTENT_BRANCHES,
	CONTENT_MISSED,
	CONTENT_WAIT,
	CONTENT_OPS, // samples of IBS
	CONTENTS,
};

static void add_content(struct heats *heats, const struct sample *sample, enum content content,
			uint64_t amount)
{
	if (amount)
		hotspots_add_as(&heats->contents, sample, content, amount);
}

// Branch records would leave out the misses that fall through; IBS sees both ways.
static void add_branch(struct heats *heats, const struct sample *sample)
{
	add_content(heats, sample, CONTENT_BRANCHES, !!sample->ibs_branch.from);
	add_content(heats, sample, CONTENT_MISSED, sample->ibs_branch.mispred);
}

void heats_add(struct heats *heats, const struct hotspots *hotspots, struct symbols *symbols,
	       const struct sample *sample)
{
	const struct source *source = symbols->profile->source;
	const struct source_event *event = &source->events.at[sample->event];

	if (!heats->contents.profile)
		heats->contents =
			(struct hotspots){ hotspots->profile, hotspots->by, hotspots->slice_ns,
					   hotspots->with_stacks, hotspots->merging };
	// Loads that join a miss wait alongside it, and would make a plain scan look worst of all.
	if (sample_is_load(sample) && level_of(sample->data_source) != LEVEL_IN_FLIGHT)
		add_content(heats, sample, CONTENT_WAIT, (uint64_t)fmin(load_wait(sample), 0x1p62));
	add_content(heats, sample, CONTENT_OPS, event_is_ibs_op(event));
	if (event_is_ibs_op(event) && trigger_of(event, &source->origin) == TRIGGER_INSTRUCTIONS)
		add_branch(heats, sample);
}

double heat_at(const struct heat *heat, const struct flame *flame, uint32_t node)
{
	double base = flame_measure(flame, node, heat->base);

	// IBS samples by the op, so the code that waits longest has the fewest samples.
	if (heat->amount == 1 + CONTENT_WAIT && flame_measure(flame, 0, 1 + CONTENT_OPS) > 0 &&
	    flame_measure(flame, node, 1 + CONTENT_OPS) < MIN_OPS)
		return NAN;
	if (heat->base == FLAME_WIDTH ? flame->tree.nodes.at[node].amount.samples < MIN_SAMPLES
				      : base < MIN_BRANCHES)
		return NAN;
	return heat->factor * flame_measure(flame, node, heat->amount) / base;
}

static void offer(struct heats *heats, const struct flame *flame, struct heat heat)
{
	double least_width = MIN_SCALING_SHARE * flame_measure(flame, 0, FLAME_WIDTH);

	for (uint32_t node = 0; node < flame->tree.nodes.count; node++) {
		if (flame_measure(flame, node, FLAME_WIDTH) >= least_width)
			heat.top = fmax(heat.top, heat_at(&heat, flame, node));
	}
	vec_push(&heats->all, heat);
}

static struct heat per_width(const char *name, const char *what, uint32_t amount,
			     const struct series *main)
{
	return (struct heat){ name, format_string("%s per 1,000 %s", what, main->name), amount,
			      FLAME_WIDTH, 1000 };
}

// For want of load latencies. No code says what an event means, so this goes by its name.
static bool counts_stalls(const struct series *series)
{
	static const char *const parts[] = { "stalls_mem", "stalls_l", "cache-misses",
					     "load-misses", "l3_miss" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strcasestr(series->name, parts[i]))
			return true;
	}
	return false;
}

static void offer_all(struct heats *heats, const struct flame *flame,
		      const struct series_list *list, const uint32_t *measures,
		      const struct origin *origin)
{
	const struct series *main = &list->all.at[list->main];
	bool mispredictions = false, waits = flame_measure(flame, 0, 1 + CONTENT_WAIT) > 0;

	for (size_t i = 0; i < list->all.count; i++) {
		const struct series *series = &list->all.at[i];
		struct heat heat;

		if (measures[i] == FLAME_WIDTH || measures[i] == FLAME_IGNORED)
			continue;
		heat = per_width(series->name, series->name, measures[i], main);
		if (!mispredictions && trigger_is_every_miss(series->event, origin)) {
			mispredictions = true;
			heat.name = HEAT_MISPREDICTIONS;
			heat.top = LEAST_TOP_MISPREDICTIONS;
		} else if (!waits && counts_stalls(series)) {
			heat.name = HEAT_STALLS;
		}
		offer(heats, flame, heat);
	}
	if (!mispredictions && flame_measure(flame, 0, 1 + CONTENT_BRANCHES) > 0)
		offer(heats, flame,
		      (struct heat){ HEAT_MISPREDICTIONS,
				     copy_string("mispredictions per 100 branches"),
				     1 + CONTENT_MISSED, 1 + CONTENT_BRANCHES, 100,
				     LEAST_TOP_MISPREDICTIONS });
	if (waits)
		offer(heats, flame,
		      per_width(HEAT_STALLS, "cycles of waiting by loads", 1 + CONTENT_WAIT, main));
}

// Samplers that are there for their records or latencies make no rate worth seeing.
static bool is_own_heat(const struct series *series, const struct origin *origin)
{
	enum trigger trigger = trigger_of(series->event, origin);

	return trigger != TRIGGER_TAKEN && !trigger_is_time(trigger) &&
	       !strstr(series->name, "mem-") && !event_is_ibs_op(series->event);
}

void heats_build(struct heats *heats, struct flame *flame, const struct hotspots *hotspots,
		 const struct series_list *series, struct symbols *symbols, bool inlined)
{
	static const uint32_t of_content[CONTENTS] = { 1 + CONTENT_BRANCHES, 1 + CONTENT_MISSED,
						       1 + CONTENT_WAIT, 1 + CONTENT_OPS };
	const struct origin *origin = &symbols->profile->source->origin;
	uint32_t *of_series = allocate(series->all.count, sizeof(*of_series));
	uint32_t *of_event = allocate(series->of_event.count, sizeof(*of_event));
	uint32_t others = CONTENTS;

	for (size_t i = 0; i < series->all.count; i++) {
		if (i == series->main)
			of_series[i] = FLAME_WIDTH;
		else if (others < CONTENTS + MAX_EVENT_HEATS &&
			 is_own_heat(&series->all.at[i], origin))
			of_series[i] = ++others;
		else
			of_series[i] = FLAME_IGNORED;
	}
	for (size_t i = 0; i < series->of_event.count; i++)
		of_event[i] = of_series[series->of_event.at[i]];
	flame_init(flame, others);
	flame_add(flame, hotspots, symbols, inlined, of_event);
	flame_add(flame, &heats->contents, symbols, inlined, of_content);
	flame_finish(flame);
	offer_all(heats, flame, series, of_series, origin);
	free(of_event);
	free(of_series);
}

void heats_free(struct heats *heats)
{
	vec_for_each(heat, &heats->all)
		free(heat->unit);
	vec_free(&heats->all);
	hotspots_free(&heats->contents);
}
