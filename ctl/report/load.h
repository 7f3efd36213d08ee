// SPDX-License-Identifier: GPL-2.0-only
// A sampled load in words and as JSON.
#pragma once

#include "analysis/load.h"
#include "base/json.h"

// "misses L1 97% of the time: DRAM 80%, L3 17%; 210 cycles a miss", for the caller to free.
char *load_text(const struct load_summary *summary);
// Sets "samples", "level", "levels", "latency", "miss_latency" and "miss_share".
void load_add_json(json_t *entry, const struct load_summary *summary);
