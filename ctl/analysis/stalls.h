// SPDX-License-Identifier: GPL-2.0-only
// Which loads are to blame for waiting, and for how much of it.
#pragma once

#include "analysis/annotation.h"

// Finds the loads on a traced path whose line another load has fetched.
void stalls_find_payers(struct annotation *annotation, const step_list *path);
// For samples that say nothing of loads: marks those that the time suggests.
void stalls_suspect(struct annotation *annotation);
// How often the load missed on its own account, in all; and the cycles that those misses took.
double stalls_misses(const struct annotation *annotation, const struct annotated_load *load);
double stalls_cycles(const struct annotation *annotation, const struct annotated_load *load);
// The mean latency that was measured for an instruction's line, or NaN if it hits L1.
double stalls_latency(const struct annotation *annotation, uint32_t instruction);
// The least that it is if each line is waited for once, and not by all that find it on its way.
double stalls_fetch_latency(const struct annotation *annotation, uint32_t instruction);
// For code without an account: each load is taken to stall for as long as its misses last.
void stalls_assume_serial(struct annotation *annotation, const struct region *region);
// Moves each instruction's stall into its cost, as far as the region's samples go.
void stalls_move(struct annotation *annotation, const struct region *region);
