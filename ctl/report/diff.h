// SPDX-License-Identifier: GPL-2.0-only
// A comparison as text and as JSON.
#pragma once

#include "analysis/diff.h"
#include "base/json.h"
#include "report/page.h"

// Each gives at most `limit` functions for each event, and as many sites.
void diff_print(const struct page *page, const struct diff *diff,
		const struct diff_side sides[SIDES], size_t limit);
json_t *diff_json(const struct diff *diff, const struct diff_side sides[SIDES], size_t limit);
