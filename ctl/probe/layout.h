// SPDX-License-Identifier: GPL-2.0-only
// Turns a probe into a loop that the harness can time.
#pragma once

#include "probe/arena.h"

struct placed {
	uint32_t end, step;
};

struct layout {
	uint64_t top;	// of the loop
	uint64_t entry; // which lies after it
	enum vector_level vectors;
	VEC(struct placed) steps; // by address
};

// `code` is the arena's. False if some step may not run, or cannot be encoded.
bool layout_write(struct layout *layout, uint8_t *code, const struct probe *probe);
// The step that an address belongs to, or NO_STEP.
uint32_t layout_step_at(const struct layout *layout, uint64_t address);
