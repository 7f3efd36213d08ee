// SPDX-License-Identifier: GPL-2.0-only
// The worst loads and the contended cache lines as text and as JSON.
#pragma once

#include "analysis/memory_table.h"
#include "base/json.h"
#include "report/page.h"

void memory_print(const struct page *page, const struct memory_table *table, size_t limit);
json_t *memory_json(const struct memory_table *table, size_t limit);
// What would end the fight over a line, for the caller to free.
char *memory_cure(const struct memory_line *line, struct symbols *symbols);
