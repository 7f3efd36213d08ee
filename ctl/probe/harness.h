// SPDX-License-Identifier: GPL-2.0-only
// The fixed code around a timed loop. It is copied to CODE_ADDRESS, and runs only there.
#pragma once

#include "probe/arena.h"

#define YARDSTICK_CYCLES 16 // in a pass of harness_yardstick
#define SLOTS_NOPS 48	    // in a pass of harness_slots

extern const uint8_t harness_start[], harness_end[];
// A timed loop sets `start` in struct times, and ends with a jump here.
extern const uint8_t harness_return[];
// Just past the trap that follows the last run.
extern const uint8_t harness_finish[];
// Loops of our own: dependent additions, a cycle each on every core; and nothing but nops.
extern const uint8_t harness_yardstick[], harness_slots[];

static inline uint64_t harness_address(const uint8_t *label)
{
	return CODE_ADDRESS + ((uintptr_t)label - (uintptr_t)harness_start);
}
