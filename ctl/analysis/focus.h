// SPDX-License-Identifier: GPL-2.0-only
// Tells cheaply that a sample fell outside the functions that the user named, so that its address
// need be neither numbered nor named. It learns where the other functions lie as samples hit them.
#pragma once

#include "analysis/filter.h"
#include "symbols/symbols.h"

// With no patterns, nothing is ever outside.
struct focus {
	const pattern_list *patterns;

	// The rest is private.
	struct table chunk_index;
	VEC(uint64_t) chunks;  // a bit for each granule of code that is known to lie outside
	VEC(uint8_t) verdicts; // by function
};

// "f" stands for "f(int)" too.
bool focus_names(const pattern_list *patterns, const char *name);
bool focus_excludes(const struct focus *focus, const struct profile *profile,
		    const struct sample *sample);
void focus_learn(struct focus *focus, struct symbols *symbols, uint32_t location);
void focus_free(struct focus *focus);
