// SPDX-License-Identifier: GPL-2.0-only
// How often each branch fell through, which no branch record says.
#pragma once

#include "analysis/site_counts.h"

// Adds to each site's `ran[FELL]` and `samples`.
void falls_count(site_count_list *sites, const struct branches *branches);
