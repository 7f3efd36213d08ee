// SPDX-License-Identifier: GPL-2.0-only
// Counts and their metrics as JSON.
#include <math.h>

#include "report/counts.h"
#include "report/metrics_json.h"

static json_t *total_to_json(const struct count *count)
{
	if (count->total.unavailable)
		return json_null();
	if (*count->unit)
		return json_real(count->total.number);
	return json_integer(count->coverage == 1 ? (json_int_t)count->exact
						 : llround(count->total.number));
}

static json_t *count_to_json(const char *label, const struct count *count)
{
	json_t *object = json_pack("{so so sf}", "name", json_text(label), "count",
				   total_to_json(count), "coverage", count->coverage);

	if (*count->unit)
		json_object_set_new(object, "unit", json_text(count->unit));
	if (count->only)
		json_object_set_new(object, "only", json_text(count->only));
	if (count->total.unavailable)
		json_object_set_new(object, "unavailable", json_text(count->total.unavailable));
	return object;
}

static json_t *add_figures(json_t *object, const struct counts *counts,
			   const struct counts_row *row)
{
	json_t *events = json_array();

	for (size_t i = 0; i < counts->labels.count; i++)
		json_array_append_new(events, count_to_json(counts->labels.at[i], &row->counts[i]));
	json_object_set_new(object, "events", events);
	json_object_update_new(object, metrics_to_json(&row->metrics, false));
	return object;
}

static json_t *domain_to_json(const struct counts_row *row)
{
	json_t *object = json_pack("{ss}", "name", row->name);
	struct metrics metrics = row->metrics;

	for (enum metric metric = METRIC_FIRST_UNCORE; metric < METRICS; metric++) {
		if (!domain_has(row->domain, metric))
			metrics.value[metric].unavailable = "it is measured for the whole socket";
	}
	json_object_update_new(object, metrics_to_json(&metrics, true));
	return object;
}

static void add_rows(json_t *object, const char *key, const struct counts *counts,
		     const counts_rows *rows)
{
	json_t *array;

	if (!rows->count)
		return;
	array = json_array();
	vec_for_each(row, rows) {
		json_t *entry;

		if (row->domain)
			entry = domain_to_json(row);
		else if (row->cpu < 0)
			entry = add_figures(json_pack("{ss}", "name", row->name), counts, row);
		else
			entry = add_figures(json_pack("{si}", "cpu", row->cpu), counts, row);
		json_array_append_new(array, entry);
	}
	json_object_set_new(object, key, array);
}

json_t *counts_to_json(const struct counts *counts)
{
	json_t *object = json_pack("{so so sf sf}", "machine", json_text(counts->machine), "scope",
				   json_text(counts->scope), "time", counts->time, "interval",
				   counts->seconds);

	add_figures(object, counts, &counts->total);
	if (counts->kinds.count)
		json_object_set_new(object, "core_type",
				    json_text(cpu_kind_letter(
					    counts->plan->cores[counts->total.metrics.core].kind)));
	add_rows(object, "core_types", counts, &counts->kinds);
	add_rows(object, "cpus", counts, &counts->cpus);
	add_rows(object, "uncore", counts, &counts->uncore);
	return object;
}
