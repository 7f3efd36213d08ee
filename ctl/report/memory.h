// SPDX-License-Identifier: GPL-2.0-only
// The worst loads and the contended cache lines as text and as JSON.
#pragma once

#include "analysis/memory_table.h"
#include "base/json.h"
#include "report/page.h"

void memory_print(const struct page *page, const struct memory_table *table, size_t limit);
json_t *memory_json(const struct memory_table *table, size_t limit);
// What would end the fight over a line, for the caller to free.
char *memory_cure(const struct memory_line *line);
// Where a load finds its data, and which loads wait with it, for the caller to free.
char *memory_load_text(const struct memory_load *load, struct symbols *symbols);
// "False sharing of line 0x4040 in process 7", and what shows it. The caller frees both.
char *memory_line_title(const struct memory_line *line);
char *memory_line_evidence(const struct memory_line *line);
// Who touched which bytes of a line.
void memory_print_parties(const struct page *page, struct symbols *symbols,
			  const struct memory_line *line);
