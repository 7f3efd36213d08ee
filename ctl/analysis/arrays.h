// SPDX-License-Identifier: GPL-2.0-only
// Gives each of a loop's variables and arrays a place in the scratch memory.
#pragma once

#include "analysis/roles.h"
#include "probe/probe.h"

// Lines that nothing else uses, for accesses that must be moved out of the way; and a stack.
#define SPARE_LINES 16
#define SPARE_ADDRESS(number) \
	(SCRATCH_ADDRESS + SCRATCH_RESTORED_BYTES + 64 * ((number) % SPARE_LINES))
#define QUIET_ADDRESS (SPARE_ADDRESS(0) + 64 * SPARE_LINES) // one more, that is never written
#define STACK_ADDRESS (SCRATCH_ADDRESS + SCRATCH_RESTORED_BYTES + 3072)

// Accesses that lie close together and move together.
struct array {
	uint64_t key;
	int64_t low, high; // its first pass's extent, in the program's terms
	int64_t stride;
	bool regular, stored, chained;
	bool known;	     // where it really lies
	uint8_t role, size;  // of the loads that matter most
	uint32_t start, end; // in the scratch memory; 0 if there is no room for it
	int64_t move;	     // from the program's terms to there
};

struct arrays {
	VEC(struct array) all;
	uint32_t *of_step; // an index into those, or FLOW_NONE
	uint32_t max_passes;
	uint32_t restored; // bytes
};

// `rehearsal` is the same path, traced with the values that it will be run on.
void arrays_place(struct arrays *arrays, const struct flow *flow, const step_list *path,
		  const step_list *rehearsal, const struct roles *roles);
void arrays_free(struct arrays *arrays);

// Where a traced step's access starts out.
static inline int64_t first_address(const struct step *step)
{
	return step->address.constant - (TRACED_PASSES - 1) * (uint64_t)step->stride;
}
