// SPDX-License-Identifier: GPL-2.0-only
// Who calls each function, and how often, as branch records or IBS saw it.
#pragma once

#include "symbols/symbols.h"

// A call, or a jump to the start of another function.
struct call {
	uint32_t site, callee; // a location and a function
	uint32_t next;	       // of the same caller, plus one
	double weight;
};

// All zeros is empty.
struct calls {
	VEC(struct call) all;
	VEC(struct caller {
		uint32_t first_call; // plus one
		double entries;	     // the weight of the calls to this function
	})
	functions;
	struct table index;
};

// Takes any taken branch, by its locations.
void calls_add(struct calls *calls, struct symbols *symbols, uint32_t from, uint32_t to,
	       double weight);
void calls_free(struct calls *calls);

// Plus one.
static inline uint32_t calls_first(const struct calls *calls, uint32_t function)
{
	return function < calls->functions.count ? calls->functions.at[function].first_call : 0;
}

// Of all the calls to its callee.
static inline double calls_share(const struct calls *calls, const struct call *call)
{
	return call->weight / calls->functions.at[call->callee].entries;
}
