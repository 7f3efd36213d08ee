// SPDX-License-Identifier: GPL-2.0-only
// What would make a branch miss less.
#pragma once

#include "analysis/branch_table.h"
#include "symbols/symbols.h"

// Sets the advice of each site, whose targets must be in order, and its trips.
void branch_advice_give(struct branch_table *table, struct symbols *symbols);
