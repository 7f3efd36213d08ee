// SPDX-License-Identifier: GPL-2.0-only
// The branch table as text and as JSON.
#pragma once

#include "analysis/branch_table.h"
#include "base/json.h"
#include "report/page.h"

struct symbols;

// Each covers the first `limit` sites. Lines are at most `columns` wide; 0 means any width.
void branches_print(FILE *out, const struct branch_table *table, struct symbols *symbols,
		    size_t limit, int columns);
json_t *branches_json(const struct branch_table *table, struct symbols *symbols, size_t limit);

// Totals, then up to `limit` indirect sites and as many others.
void branches_print_report(const struct page *page, const struct branch_table *table,
			   struct symbols *symbols, size_t limit);

// "main.cpp:31", or "libfoo.so+0x1a2b" without line information. The caller frees it.
char *branches_place(struct symbols *symbols, uint32_t location);
// "Child1::f()", or "parse+0x40 (lexer.c:88)" inside a function. The caller frees it.
char *branches_target_name(struct symbols *symbols, const struct branch_target *target);
