// SPDX-License-Identifier: GPL-2.0-only
// Hot spots as ranked rows with names, and the stacks as paths through those rows.
#pragma once

#include "analysis/hotspots.h"
#include "symbols/symbols.h"

struct hot_request {
	unsigned int by; // of these, only the BY_CODE bits matter
	bool inlined;	 // an inlined function gets rows of its own
	bool by_total;	 // rank by what runs beneath a row as well
	bool flat;	 // ignore the callers
	const struct filter *filter;
	bool recursive; // or else a function that calls itself appears once in a path
};

// What is not grouped by is NULL.
struct hot_code {
	const char *object, *symbol;
	struct source_line line;
	uint32_t location; // any one that it holds
	bool inlined;
};

struct hot_row {
	struct hot_context context;
	struct hot_code code;
	struct hot_amount self, total; // the latter includes what it calls, each sample once
};

struct hot_table {
	struct hot_request request;
	VEC(struct hot_row) rows;
	VEC(uint32_t) ranking;	       // of the rows: by event and time, then hottest first
	VEC(struct hot_amount) events; // totals of what the filter admits
	struct pool paths;	       // rows, innermost first; empty without stacks
	VEC(struct hot_amount) path_amounts;
};

void hot_table_build(struct hot_table *table, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct hot_request *request);
void hot_table_free(struct hot_table *table);

static inline double hot_table_share(const struct hot_table *table, const struct hot_row *row,
				     const struct hot_amount *amount)
{
	return amount->weight / table->events.at[row->context.event].weight;
}
