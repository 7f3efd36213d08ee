// SPDX-License-Identifier: GPL-2.0-only
// Keeps a frame's readings, their strings and their past.
#include "analysis/frame.h"

#include <math.h>
#include <stdio.h>

static const enum metric remembered[HISTORY_METRICS] = {
	METRIC_LOAD,
	METRIC_IPC,
	METRIC_BRANCH_MISS_RATE,
	METRIC_CACHE_MISS_RATE,
	METRIC_LLC_ACCESSES,
	METRIC_MEMORY_BANDWIDTH,
	METRIC_MEMORY_BANDWIDTH_DERIVED,
	METRIC_PACKAGE_POWER,
};

struct reading *frame_reading(reading_list *list, size_t index, int cpu, const char *name)
{
	struct reading *reading;
	char fresh[sizeof(reading->name)];

	if (cpu < 0)
		snprintf(fresh, sizeof(fresh), "%s", name);
	else
		snprintf(fresh, sizeof(fresh), "%d", cpu);
	if (index == list->count)
		vec_push(list, (struct reading){ 0 });
	reading = &list->at[index];
	if (strcmp(reading->name, fresh) != 0)
		reading->past_count = 0;
	memcpy(reading->name, fresh, sizeof(fresh));
	reading->cpu = cpu;
	return reading;
}

static void keep(struct pool *texts, const char **text)
{
	if (*text)
		*text = pool_string(texts, *text);
}

static void complete_reading(struct reading *reading, struct pool *texts)
{
	struct metrics *metrics = &reading->metrics;

	keep(texts, &metrics->verdict.words);
	keep(texts, &metrics->verdict.second.words);
	for (int metric = 0; metric < METRICS; metric++)
		keep(texts, &metrics->value[metric].unavailable);

	if (reading->past_count < HISTORY_LENGTH)
		reading->past_count++;
	memmove(reading->past + 1, reading->past,
		(reading->past_count - 1) * sizeof(reading->past[0]));
	reading->past[0].bottleneck = metrics->verdict.bottleneck;
	for (int i = 0; i < HISTORY_METRICS; i++) {
		const struct value *value = &metrics->value[remembered[i]];

		reading->past[0].value[i] = value->unavailable ? NAN : (float)value->number;
	}
}

void frame_complete(struct frame *frame)
{
	reading_list *lists[] = { &frame->totals, &frame->cpus, &frame->domains };
	struct pool texts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vec_for_each(reading, lists[i])
			complete_reading(reading, &texts);
	}
	pool_free(&frame->texts);
	frame->texts = texts;
	frame->number++;
}

void frame_free(struct frame *frame)
{
	vec_free(&frame->totals);
	vec_free(&frame->cpus);
	vec_free(&frame->domains);
	pool_free(&frame->texts);
	*frame = (struct frame){ 0 };
}

double reading_past(const struct reading *reading, enum metric metric, unsigned int age)
{
	for (int i = 0; i < HISTORY_METRICS && age < reading->past_count; i++) {
		if (remembered[i] == metric)
			return reading->past[age].value[i];
	}
	return NAN;
}
