// SPDX-License-Identifier: GPL-2.0-only
// What each instruction on a path waits for, through registers and through memory.
#pragma once

#include "symbols/flow.h"

#define MAX_PATH_STEPS 4096
#define MAX_INPUTS 8

// An unknown plus a constant. Two with the same unknown are a known distance apart.
struct symbolic {
	uint64_t unknown;
	uint64_t constant;
};

enum route {
	ROUTE_REGISTER,
	ROUTE_ADDRESS, // of a load
	ROUTE_MEMORY,  // from a store to a load
};

struct input_edge {
	uint32_t step;
	enum route route;
	bool carried; // from the previous iteration
};

struct step {
	uint32_t instruction;
	double share; // of the iterations that run it
	bool opaque;  // part of an inner loop, so only what it overwrites is known

	// These are set by dataflow_trace().
	struct symbolic address;
	struct input_edge inputs[MAX_INPUTS];
	size_t input_count;
};

typedef VEC(struct step) step_list;

// With `repeats`, the last step leads back to the first.
void dataflow_trace(step_list *path, const struct flow *flow, bool repeats);
