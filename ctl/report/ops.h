// SPDX-License-Identifier: GPL-2.0-only
// The arithmetic table as text and as JSON.
#pragma once

#include "analysis/ops.h"
#include "base/json.h"
#include "report/page.h"

void ops_print(const struct page *page, const struct ops_table *table, struct symbols *symbols,
	       size_t limit);
json_t *ops_json(const struct ops_table *table, struct symbols *symbols, size_t limit);

// Pieces that the text shares with the screen.

// Among the operations below `columns`.
bool ops_has_width(const struct ops_counts *counts, enum width width, enum operation columns);
// "~16.0M". WIDTHS means all of them.
struct figure ops_figure(const struct ops_counts *counts, enum operation operation,
			 enum width width);
// Of all its operations together.
struct figure ops_margin(const struct ops_counts *counts);
// The caller frees these. The second is NULL if the totals leave nothing out.
char *ops_legend(const struct ops_table *table);
char *ops_omission(const struct ops_table *table);
