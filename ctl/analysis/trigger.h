// SPDX-License-Identifier: GPL-2.0-only
// What makes an event take its samples, which decides what they can be trusted to show.
#pragma once

#include "profile/source.h"

// From the worst for measuring branches to the best.
enum trigger {
	TRIGGER_OTHER,
	TRIGGER_MISPREDICTS,
	TRIGGER_CLOCK, // periods are in nanoseconds
	TRIGGER_CYCLES,
	TRIGGER_INSTRUCTIONS, // or micro-ops
	TRIGGER_BRANCHES,     // all, or some kind
	TRIGGER_TAKEN,	      // every taken branch, and nothing else
};

enum trigger trigger_of(const struct source_event *event, const struct origin *origin);

static inline bool trigger_is_time(enum trigger trigger)
{
	return trigger == TRIGGER_CLOCK || trigger == TRIGGER_CYCLES;
}
