// SPDX-License-Identifier: GPL-2.0-only
// Joins the events of a hybrid CPU's cores, and picks the series that a profile is about.
#include "analysis/series.h"

#include <strings.h>

#include "analysis/trigger.h"

// "cpu_atom/cycles/P" as "cycles:P".
static char *name_on_any_core(const char *name)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');

	if (strncmp(name, "cpu_", 4) != 0 || first == last)
		return copy_string(name);
	return format_string("%.*s%s%s", (int)(last - first - 1), first + 1, last[1] ? ":" : "",
			     last + 1);
}

static uint32_t series_of(struct series_list *list, const struct source_event *event)
{
	struct series fresh = { event, name_on_any_core(event->name) };

	vec_for_each(series, &list->all) {
		if (!strcmp(series->name, fresh.name)) {
			free(fresh.name);
			return series - list->all.at;
		}
	}
	vec_push(&list->all, fresh);
	return list->all.count - 1;
}

static uint32_t choose_main(const struct series_list *list, const struct origin *origin)
{
	const struct series *most = list->all.at;

	vec_for_each(series, &list->all) {
		if (trigger_is_time(trigger_of(series->event, origin)))
			return series - list->all.at;
		// Mispredictions are sampled densely beside other events, and say nothing of size.
		if (trigger_of(most->event, origin) == TRIGGER_MISPREDICTS ||
		    (series->samples > most->samples &&
		     trigger_of(series->event, origin) != TRIGGER_MISPREDICTS))
			most = series;
	}
	return most - list->all.at;
}

void series_gather(struct series_list *list, const struct hotspots *hotspots)
{
	const struct source *source = hotspots->profile->source;
	uint64_t *samples = allocate(source->events.count, sizeof(*samples));

	*list = (struct series_list){ 0 };
	vec_for_each(tally, &hotspots->tallies)
		samples[hotspots_context(hotspots, tally->context).event] += tally->amount.samples;
	for (size_t event = 0; event < source->events.count; event++) {
		uint32_t series = samples[event] ? series_of(list, &source->events.at[event]) : 0;

		vec_push(&list->of_event, series);
		if (samples[event])
			vec_grow_to(&list->all, series)->samples += samples[event];
	}
	list->main = choose_main(list, &source->origin);
	free(samples);
}

bool series_is_called(const struct series *series, const char *name)
{
	const char *start = name + strspn(name, " \t");
	size_t length = strcspn(start, " \t");

	return !strncasecmp(series->name, start, length) && strchr(":", series->name[length]);
}

void series_free(struct series_list *list)
{
	vec_for_each(series, &list->all)
		free(series->name);
	vec_free(&list->all);
	vec_free(&list->of_event);
}
