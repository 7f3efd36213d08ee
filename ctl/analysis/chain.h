// SPDX-License-Identifier: GPL-2.0-only
// The slowest dependency chain that runs from one iteration of a loop into the next.
#pragma once

#include "analysis/dataflow.h"

struct link {
	uint32_t instruction;
	enum route route; // by which the chain reaches it
	double cycles;
	bool measured; // its load's latency was sampled
	uint32_t step; // of the path; the first, if the instruction is several
};

struct chain {
	VEC(struct link) links;	 // in order; empty if iterations are independent
	unsigned int iterations; // that it takes to come round, nearly always 1
	double cycles;		 // an iteration
	unsigned int siblings;	 // separate chains that are about as slow, this one included
};

// The steps must have their latencies from the model. `load_latencies`, unless NULL, has one for
// each step: what was measured, or NaN for a hit.
void chain_find(struct chain *chain, const step_list *path, const struct flow *flow,
		const double *load_latencies);
