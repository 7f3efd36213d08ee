// SPDX-License-Identifier: GPL-2.0-only
// The branch table as text and as JSON.
#pragma once

#include "analysis/branch_table.h"
#include "base/json.h"
#include "report/page.h"
#include "symbols/source_text.h"

// Each covers the first `limit` sites. Lines are at most `columns` wide; 0 means any width.
void branches_print(FILE *out, const struct branch_table *table, struct symbols *symbols,
		    size_t limit, int columns);
json_t *branches_json(const struct branch_table *table, struct symbols *symbols, size_t limit);

// The same after the totals. Sites of unknown cost have a list and a `limit` of their own.
void branches_print_report(const struct page *page, const struct branch_table *table,
			   struct symbols *symbols, size_t limit);

// How much of the counted mispredictions the first `shown` sites explain, and all of them; or NULL
// if none were counted. The caller frees it.
char *branches_explained(const struct branch_table *table, size_t shown);
// "main.cpp:31", or "libfoo.so+0x1a2b" without line information. The caller frees it.
char *branches_place(struct symbols *symbols, uint32_t location);
// "Child1::f()", or "parse+0x40 (lexer.c:88)" inside a function. The caller frees it.
char *branches_target_name(struct symbols *symbols, const struct branch_target *target);
// The source of an indirect jump's target, as "case OP_ADD: sum += *pc++;", or NULL. It is
// untrusted, and the caller frees it.
char *branches_target_text(struct source_text *text, const struct branch_site *site,
			   const struct branch_target *target);
