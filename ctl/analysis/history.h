// SPDX-License-Identifier: GPL-2.0-only
// Measures how well the branches before an indirect branch predict its target. Each observation is
// predicted before it is learnt, so chance patterns earn nothing.
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define HISTORY_LENGTHS 3

// For one site; all zeros is empty.
struct history_score {
	uint64_t asked[HISTORY_LENGTHS], answered[HISTORY_LENGTHS], right[HISTORY_LENGTHS];
};

struct history;

// Free it with free().
struct history *history_new(void);
// `older` holds the `count` branches before this one, newest first.
void history_observe(struct history *history, struct history_score *score, uint32_t site,
		     uint32_t target, const struct perf_branch_entry *older, size_t count);
// The share of right predictions at the best length of history, or NaN with too few.
double history_predictability(const struct history_score *score);
