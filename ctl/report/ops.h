// SPDX-License-Identifier: GPL-2.0-only
// The arithmetic table as text and as JSON.
#pragma once

#include "analysis/ops.h"
#include "base/json.h"
#include "report/page.h"

void ops_print(const struct page *page, const struct ops_table *table, struct symbols *symbols,
	       size_t limit);
json_t *ops_json(const struct ops_table *table, struct symbols *symbols, size_t limit);
