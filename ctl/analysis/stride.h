// SPDX-License-Identifier: GPL-2.0-only
// How each load and store of a loop moves through memory from one iteration to the next.
#pragma once

#include "analysis/dataflow.h"

enum walk {
	WALK_SCATTERED,	 // the address depends on data, or is not understood
	WALK_FIXED,	 // always the same
	WALK_SEQUENTIAL, // with its neighbours, through every line of an array
	WALK_STRIDED,	 // by the same distance each time, past whole lines
};

struct stride {
	enum walk walk;
	int64_t bytes;	 // an iteration; 0 if the distance is a variable
	uint32_t leader; // the first step that walks the same array
};

// One for each step of the path, for the caller to free.
struct stride *strides_find(const step_list *path, const struct flow *flow);
