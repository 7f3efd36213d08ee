// SPDX-License-Identifier: GPL-2.0-only
// Turns a frame into JSON and back.
#include "report/frame_json.h"

#include <math.h>

#include "report/metrics_json.h"

#define STORED_DIGITS 9
#define MAX_FIGURE 1e15
#define MAX_SECONDS 1e9

static json_t *reading_to_json(const struct reading *reading, bool uncore)
{
	json_t *object = reading->cpu < 0 ? json_pack("{so}", "name", json_text(reading->name))
					  : json_pack("{si sb}", "cpu", reading->cpu, "online",
						      !reading->offline);

	if (*reading->core_type)
		json_object_set_new(object, "core_type", json_text(reading->core_type));
	json_object_update_new(object, metrics_to_json(&reading->metrics, uncore));
	return object;
}

static json_t *list_to_json(const reading_list *list, bool uncore)
{
	json_t *array = json_array();

	vec_for_each(reading, list)
		json_array_append_new(array, reading_to_json(reading, uncore));
	return array;
}

json_t *frame_to_json(const struct frame *frame)
{
	const struct frame_health *health = &frame->health;

	// clang-format off
	return json_pack("{so so so so so so so sI sI sI sb sb so so so}",
			 "time", json_number_or_null(frame->time),
			 "interval", json_number_or_null(frame->length),
			 "host", json_text(frame->host),
			 "machine", json_text(frame->machine),
			 "scope", json_text(frame->scope),
			 "sample_rate", json_number_or_null(health->sample_rate),
			 "overhead", json_number_or_null(health->overhead),
			 "lost", (json_int_t)health->lost,
			 "throttles", (json_int_t)health->throttles,
			 "dropped", (json_int_t)health->dropped,
			 "storm", health->storm,
			 "disturbed", health->disturbed,
			 "totals", list_to_json(&frame->totals, false),
			 "cpus", list_to_json(&frame->cpus, false),
			 "uncore", list_to_json(&frame->domains, true));
	// clang-format on
}

char *frame_to_line(const struct frame *frame)
{
	json_t *root = frame_to_json(frame);
	char *json = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(STORED_DIGITS));
	char *line = format_string("%s\n", json ? json : "");

	free(json);
	json_decref(root);
	return line;
}

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : otherwise;
}

// NaN unless it is a number that a counter could have led to.
static double number_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	double number = json_number_value(value);

	return json_is_number(value) && number >= 0 && number < MAX_FIGURE ? number : NAN;
}

static double amount_at(const json_t *object, const char *key)
{
	return fmax(number_at(object, key), 0);
}

static bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static const char *reason_for(const json_t *object, const char *key)
{
	const char *unknown = "the recording does not hold it";
	json_t *entry, *name;
	size_t i, j;

	json_array_foreach(json_object_get(object, "unavailable"), i, entry) {
		json_array_foreach(json_object_get(entry, "metrics"), j, name) {
			if (json_is_string(name) && !strcmp(json_string_value(name), key))
				return text_at(entry, "reason", unknown);
		}
	}
	return unknown;
}

static enum bottleneck bottleneck_of(const char *key)
{
	enum bottleneck found = BOTTLENECK_BACKEND;

	while (found != BOTTLENECK_NONE && strcmp(bottleneck_key(found), key) != 0)
		found--;
	return found;
}

static struct verdict verdict_from_json(const json_t *object)
{
	struct verdict verdict = verdict_without_cause(
		bottleneck_of(text_at(object, "bottleneck", "")),
		text_at(object, "verdict", "unavailable"), text_at(object, "advice", ""));

	verdict.estimated = flag_at(object, "estimated");
	verdict.waits = flag_at(object, "mostly_waits");
	verdict.second =
		(struct second_cause){ bottleneck_of(text_at(object, "second_bottleneck", "")),
				       text_at(object, "second_verdict", NULL) };
	if (verdict.second.words)
		snprintf(verdict.both, sizeof(verdict.both), "%s", text_at(object, "brief", ""));
	return verdict;
}

static void metrics_from_json(struct metrics *metrics, const json_t *object)
{
	*metrics = (struct metrics){ .verdict = verdict_from_json(object),
				     .coverage = number_at(object, "coverage") };
	for (int i = 0; i < METRICS; i++) {
		metrics->value[i].number = number_at(object, metric_info[i].key);
		if (isnan(metrics->value[i].number))
			metrics->value[i].unavailable = reason_for(object, metric_info[i].key);
	}
}

static void list_from_json(reading_list *list, const json_t *array)
{
	json_t *object;
	size_t index;

	json_array_foreach(array, index, object) {
		double number = number_at(object, "cpu");
		int cpu = number < CPUSET_SIZE ? (int)number : -1;
		struct reading *reading =
			frame_reading(list, index, cpu, text_at(object, "name", "?"));

		reading->offline = json_is_false(json_object_get(object, "online"));
		snprintf(reading->core_type, sizeof(reading->core_type), "%s",
			 text_at(object, "core_type", ""));
		metrics_from_json(&reading->metrics, object);
	}
	list->count = json_array_size(array);
}

int frame_from_json(struct frame *frame, const char *text, struct error *error)
{
	json_t *root = json_loads(text, 0, NULL);
	const json_t *totals = json_object_get(root, "totals"),
		     *cpus = json_object_get(root, "cpus");
	const json_t *uncore = json_object_get(root, "uncore");

	if (!json_is_array(cpus) || json_array_size(cpus) > CPUSET_SIZE ||
	    json_array_size(totals) + json_array_size(uncore) > CPUSET_SIZE) {
		json_decref(root);
		return fail(error, "the figures of interval %llu are damaged",
			    (unsigned long long)frame->number + 1);
	}
	frame->time = fmin(amount_at(root, "time"), MAX_SECONDS);
	frame->length = fmin(amount_at(root, "interval"), MAX_SECONDS);
	snprintf(frame->host, sizeof(frame->host), "%s", text_at(root, "host", ""));
	snprintf(frame->machine, sizeof(frame->machine), "%s", text_at(root, "machine", ""));
	snprintf(frame->scope, sizeof(frame->scope), "%s", text_at(root, "scope", ""));
	frame->health = (struct frame_health){
		.sample_rate = amount_at(root, "sample_rate"),
		.overhead = json_is_null(json_object_get(root, "overhead"))
				    ? NAN
				    : amount_at(root, "overhead"),
		.lost = (uint64_t)amount_at(root, "lost"),
		.throttles = (uint64_t)amount_at(root, "throttles"),
		.dropped = (uint64_t)amount_at(root, "dropped"),
		.storm = flag_at(root, "storm"),
		.disturbed = flag_at(root, "disturbed"),
	};
	list_from_json(&frame->totals, totals);
	list_from_json(&frame->cpus, cpus);
	list_from_json(&frame->domains, uncore);
	frame_complete(frame);
	json_decref(root);
	return 0;
}
