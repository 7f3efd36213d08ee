// SPDX-License-Identifier: GPL-2.0-only
// The table of hot spots as JSON.
#include "report/hotspots.h"
#include "report/place.h"

static void set_integer(json_t *entry, const char *key, json_int_t value)
{
	json_object_set_new(entry, key, json_integer(value));
}

static json_t *code_json(const struct hot_view *view, const struct hot_code *code, uint64_t samples)
{
	json_t *entry = json_pack("{so so sI}", "symbol", json_text(code->symbol), "object",
				  json_text(code->object), "samples", (json_int_t)samples);

	if (view->by & BY_LINE)
		json_object_set_new(entry, "source", place_line_json(code->line));
	if (view->table->request.inlined)
		json_object_set_new(entry, "inlined", json_boolean(code->inlined));
	return entry;
}

json_t *hot_row_json(const struct hot_view *view, const struct hot_row *row)
{
	const struct hot_context *context = &row->context;
	json_t *entry = code_json(view, &row->code, row->self.samples);

	json_object_set_new(entry, "event",
			    json_text(view->source->events.at[context->event].name));
	json_object_set_new(entry, "share",
			    json_real(hot_table_share(view->table, row, &row->self)));
	if (context->command)
		json_object_set_new(entry, "command", json_text(context->command));
	if (view->by & (BY_PROCESS | BY_THREAD))
		set_integer(entry, "pid", context->pid);
	if (view->by & BY_THREAD)
		set_integer(entry, "tid", context->tid);
	if (view->by & BY_CPU)
		set_integer(entry, "cpu", context->cpu);
	if (view->by & BY_TIME)
		json_object_set_new(entry, "time", json_real((double)context->time_ns / 1e9));
	if (view->table->request.flat)
		return entry;
	set_integer(entry, "total_samples", (json_int_t)row->total.samples);
	json_object_set_new(entry, "total_share",
			    json_real(hot_table_share(view->table, row, &row->total)));
	json_object_set_new(entry, "callers", json_array());
	json_object_set_new(entry, "callees", json_array());
	return entry;
}

static void add_call(const struct hot_view *view, json_t *entry, const char *key, uint32_t other,
		     uint64_t samples)
{
	if (entry)
		json_array_append_new(json_object_get(entry, key),
				      code_json(view, &view->table->rows.at[other].code, samples));
}

static json_t *events_json(const struct hot_view *view)
{
	json_t *events = json_array();

	vec_for_each(total, &view->table->events) {
		const char *name = view->source->events.at[total - view->table->events.at].name;

		if (total->samples)
			json_array_append_new(events,
					      json_pack("{so sI sf}", "name", json_text(name),
							"samples", (json_int_t)total->samples,
							"estimate", total->weight));
	}
	return events;
}

void hotspots_add_json(json_t *result, const struct hot_view *view)
{
	const struct hot_table *table = view->table;
	json_t *rows = json_array(), **entries = allocate(table->rows.count, sizeof(*entries));
	call_edges edges;

	for (struct hot_cursor cursor = { 0 }; hot_view_next(view, &cursor);) {
		entries[cursor.row - table->rows.at] = hot_row_json(view, cursor.row);
		json_array_append_new(rows, entries[cursor.row - table->rows.at]);
	}
	call_edges_build(&edges, table);
	vec_for_each(edge, &edges) {
		add_call(view, entries[edge->callee], "callers", edge->caller,
			 edge->amount.samples);
		add_call(view, entries[edge->caller], "callees", edge->callee,
			 edge->amount.samples);
	}
	vec_free(&edges);
	free(entries);
	json_object_set_new(result, "events", events_json(view));
	json_object_set_new(result, "rows", rows);
}
