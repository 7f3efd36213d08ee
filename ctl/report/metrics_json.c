// SPDX-License-Identifier: GPL-2.0-only
// Writes metrics under the keys of metric_info.
#include "report/metrics_json.h"

#include <math.h>

static void add_reason(json_t *reasons, const char *reason, const char *key)
{
	json_t *entry, *text = json_text(reason);
	size_t index;

	json_array_foreach(reasons, index, entry) {
		if (json_equal(json_object_get(entry, "reason"), text)) {
			json_array_append_new(json_object_get(entry, "metrics"), json_string(key));
			json_decref(text);
			return;
		}
	}
	json_array_append_new(reasons, json_pack("{so s[s]}", "reason", text, "metrics", key));
}

static json_t *verdict_to_json(const struct metrics *metrics)
{
	const struct verdict *verdict = &metrics->verdict;

	// clang-format off
	return json_pack("{ss? so ss? so so so sb sb so}",
			 "bottleneck", bottleneck_key(verdict->bottleneck),
			 "verdict", json_text(verdict->words),
			 "second_bottleneck", bottleneck_key(verdict->second.bottleneck),
			 "second_verdict", json_text(verdict->second.words),
			 "brief", json_text(verdict_in_brief(verdict)),
			 "advice", json_text(verdict->detail),
			 "estimated", verdict->estimated,
			 "mostly_waits", verdict->waits,
			 "coverage", json_number_or_null(metrics->coverage));
	// clang-format on
}

json_t *metrics_to_json(const struct metrics *metrics, bool uncore)
{
	json_t *object = uncore ? json_object() : verdict_to_json(metrics);
	json_t *reasons = json_array();

	for (int i = 0; i < METRICS; i++) {
		const struct value *value = &metrics->value[i];

		if (uncore != (i >= METRIC_FIRST_UNCORE))
			continue;
		json_object_set_new(object, metric_info[i].key,
				    json_number_or_null(value->unavailable ? NAN : value->number));
		if (value->unavailable)
			add_reason(reasons, value->unavailable, metric_info[i].key);
	}
	json_object_set_new(object, "unavailable", reasons);
	return object;
}
