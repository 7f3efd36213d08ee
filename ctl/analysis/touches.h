// SPDX-License-Identifier: GPL-2.0-only
// The addresses that an instruction's samples touched, and how its stores fared.
#pragma once

#include "analysis/load.h"

// All zeros is empty.
struct touches {
	VEC(uint64_t) addresses; // a fair few of them
	uint64_t seen;
	uint64_t stores, missed_stores;
};

void touches_add(struct touches *touches, const struct sample *sample);
void touches_free(struct touches *touches);
// About how many bytes most of the accesses range over; 0 with too few samples to tell.
double touches_footprint(const struct touches *touches);
// The chance that two of the accesses go to the same address; 0 with too few samples to tell.
double touches_repetition(const struct touches *touches);
