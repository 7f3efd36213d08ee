// SPDX-License-Identifier: GPL-2.0-only
// What a piece of code has run up over the whole recording, by cause: the makings of an account.
#pragma once

#include "analysis/annotation.h"

// All zeros is empty. Cycles are totals, and named as in struct demands.
struct tab {
	double cycles, work, callee_loops;
	double branch_misses; // their number
	double mispredicts, quick_mispredicts;
	double timed_mispredicts; // the part of `mispredicts` with a measured penalty
	struct wait loads, stores, streams;
	struct culprit culprits[CAUSES];
};

void tab_add(struct tab *tab, const struct tab *part, double share);
// Makes the instruction the cause's culprit, if it costs the most so far. `stride` may be NULL.
void tab_blame(struct tab *tab, enum cause cause, double cycles,
	       const struct annotation *annotation, uint32_t instruction,
	       const struct stride *stride);
