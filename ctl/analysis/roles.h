// SPDX-License-Identifier: GPL-2.0-only
// What the values in a loop end up being used for, which decides what may stand in for them.
#pragma once

#include "analysis/dataflow.h"

enum role {
	ROLE_ADDRESS = 1 << 0,
	ROLE_DIVISOR = 1 << 1,
	ROLE_DIVIDEND = 1 << 2,
	// These hold only for the value as it is, and not for what it was calculated from.
	ROLE_INDEX = 1 << 3, // a register of an address
	ROLE_MASK = 1 << 4,  // of an index's bits, or of the lanes to load or store
};

struct roles {
	uint8_t registers[REGISTER_NONE + 1]; // at the start of a pass
	uint8_t ever[REGISTER_NONE + 1];      // anywhere in it
	uint8_t *loaded;		      // by step, for the caller to free
};

void roles_find(struct roles *roles, const struct flow *flow, const step_list *path);
