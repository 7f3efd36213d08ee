// SPDX-License-Identifier: GPL-2.0-only
// The table of hot spots, with its call graph, as text and as JSON.
#pragma once

#include "analysis/callgraph.h"
#include "base/json.h"
#include "report/page.h"

struct hot_view {
	const struct hot_table *table;
	const struct source *source;
	unsigned int by;
	enum call_direction direction;
	size_t limit;		       // rows for each event, and for each slice of time
	const pattern_list *functions; // whose rows to show
};

void hotspots_print(const struct page *page, const struct hot_view *view);
// Its "callers" and "callees" are empty.
json_t *hot_row_json(const struct hot_view *view, const struct hot_row *row);
// Adds "events" and "rows".
void hotspots_add_json(json_t *result, const struct hot_view *view);

// Walks the rows that a view shows. All zeros is before the first.
struct hot_cursor {
	size_t position;
	const struct hot_row *row, *previous; // the latter may be NULL
	size_t in_group;
	size_t hidden; // so far, by the limit
};

bool hot_view_next(const struct hot_view *view, struct hot_cursor *cursor);
