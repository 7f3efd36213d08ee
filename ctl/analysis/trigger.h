// SPDX-License-Identifier: GPL-2.0-only
// What makes an event take its samples, which decides what they can be trusted to show.
#pragma once

#include "profile/source.h"

// More events than this may have taken turns on the counters, unknown to the recording.
#define MAX_SIMULTANEOUS_EVENTS 4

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
// Whether the event is of every mispredicted branch that retires, whatever its kind and direction.
bool trigger_is_every_miss(const struct source_event *event, const struct origin *origin);
// Whether an earlier event has the same trigger on the same cores and in the same mode.
bool trigger_repeats(const struct source *source, size_t event);

static inline bool trigger_is_time(enum trigger trigger)
{
	return trigger == TRIGGER_CLOCK || trigger == TRIGGER_CYCLES;
}
