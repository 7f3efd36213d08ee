// SPDX-License-Identifier: GPL-2.0-only
// Tallies the branches that land on the start of a function.
#include "analysis/calls.h"

void calls_add(struct calls *calls, struct symbols *symbols, uint32_t from, uint32_t to,
	       double weight)
{
	uint32_t callee = symbols_function(symbols, to), caller, index;
	const struct function *range = &symbols->functions.at[callee];

	if (!range->end || symbols->profile->locations.at[to].offset != range->start ||
	    !(weight > 0))
		return;
	caller = symbols_function(symbols, from);
	if (caller == callee)
		return;
	index = table_intern(&calls->index, from, callee, calls->all.count);
	if (index == calls->all.count) {
		uint32_t *first = &vec_grow_to(&calls->functions, caller)->first_call;

		vec_push(&calls->all, (struct call){ from, callee, *first });
		*first = calls->all.count;
	}
	calls->all.at[index].weight += weight;
	vec_grow_to(&calls->functions, callee)->entries += weight;
}

void calls_free(struct calls *calls)
{
	vec_free(&calls->all);
	vec_free(&calls->functions);
	table_free(&calls->index);
}
