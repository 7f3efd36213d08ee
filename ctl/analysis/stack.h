// SPDX-License-Identifier: GPL-2.0-only
// A sample's call stack as locations.
#pragma once

#include "profile/profile.h"

// The kernel records 127 frames unless told otherwise. Deeper stacks lose their outer ends.
#define MAX_STACK_DEPTH 1024

// Innermost first, starting with the sampled instruction. Callers point into their call
// instruction, not after it. Returns the depth.
size_t stack_of(struct profile *profile, const struct sample *sample,
		uint32_t stack[MAX_STACK_DEPTH]);
bool event_has_stacks(const struct source_event *event);
bool source_has_stacks(const struct source *source);
