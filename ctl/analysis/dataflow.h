// SPDX-License-Identifier: GPL-2.0-only
// What each instruction on a path waits for, through registers and through memory.
#pragma once

#include "symbols/flow.h"

#define MAX_PATH_STEPS 4096
#define MAX_INPUTS 8
// A store is not followed into loads more passes later than this.
#define MAX_CARRY 4
// Enough for that, once strides are known. Addresses are those of the last.
#define TRACED_PASSES (MAX_CARRY + 2)

// An unknown plus a constant. Two with the same unknown are a known distance apart.
struct symbolic {
	uint64_t unknown;
	uint64_t constant;
	uint64_t anchor; // the part of the unknown that was settled before the loop
};

enum route {
	ROUTE_REGISTER,
	ROUTE_ADDRESS, // of a load
	ROUTE_MEMORY,  // from a store to a load
};

struct input_edge {
	uint32_t step;
	enum route route;
	uint8_t carried; // from this many passes earlier
	uint8_t through; // the register, unless it is through memory
};

// A loop's path holds as many iterations as it takes to give each block its share, so an
// instruction may be several steps. One pass runs them all.
struct step {
	uint32_t instruction;
	double share; // what it counts for in an iteration; an instruction's steps add up to its
		      // share
	bool opaque;  // part of an inner loop, so only what it overwrites is known
	uint16_t iteration; // within the pass
	uint16_t twins;	    // other steps of the same instruction

	// These are set by dataflow_trace().
	struct symbolic address;
	int64_t stride; // how far the address's constant moves in a pass
	bool regular;	// and nothing else of it does
	bool counts;	// it only moves a counter or a pointer on, by the same amount each time
	bool cyclic;	// it lies on a chain, or between two
	bool forwarding_fails; // it loads more than the last store to those bytes wrote
	struct input_edge inputs[MAX_INPUTS];
	size_t input_count;

	// These are set by the model: cycles of its own, and before those of its load.
	float latency, load_latency, forward_latency;
};

typedef VEC(struct step) step_list;

static inline unsigned int path_iterations(const step_list *path)
{
	return path->count ? path->at[path->count - 1].iteration + 1 : 1;
}

// With `repeats`, the last step leads back to the first.
void dataflow_trace(step_list *path, const struct flow *flow, bool repeats);
// What the general registers hold on the way into a loop that starts with this block.
void dataflow_entry(struct symbolic registers[GENERAL_REGISTERS], const struct flow *flow,
		    uint32_t block);
// Traces a loop that starts with these instead.
void dataflow_trace_from(step_list *path, const struct flow *flow,
			 const struct symbolic registers[GENERAL_REGISTERS]);
// The registers that hold something new and unknown after a call or an opaque step.
register_set dataflow_clobbered(const struct instruction *is);

// A counter's next value never holds a loop back for long, and is no chain.
static inline bool dataflow_binds(const struct step *step, const struct input_edge *input)
{
	return !(step->counts && input->carried && input->route == ROUTE_REGISTER);
}
