// SPDX-License-Identifier: GPL-2.0-only
// What changed between two profiles, and whether by more than chance would give.
#pragma once

#include "analysis/branch_table.h"
#include "analysis/hot_table.h"

enum {
	BEFORE,
	AFTER,
	SIDES,
};

struct diff_side {
	struct symbols *symbols;
	struct hot_table functions; // flat, by function
	struct branch_table branches;
};

struct function_change {
	uint32_t event;			 // in the earlier profile
	const char *symbol, *object;	 // NULL in an event's total
	const char *unit;		 // what tells it from other functions of its name, or NULL
	VEC(const char *) clones[SIDES]; // the compiler's copies and pieces, which are included
	struct hot_amount amounts[SIDES];
	double noise; // the standard error of the difference in weight
	bool significant;
};

struct site_change {
	const struct branch_site *sites[SIDES]; // NULL where it was not seen
	bool significant;
};

// Significant changes come first, and then the largest.
struct diff {
	VEC(struct function_change) totals, functions;
	VEC(struct site_change) sites;
	struct pool names;
};

// Only events that both sides sampled, under the same name, are compared.
void diff_functions(struct diff *diff, const struct diff_side sides[SIDES]);
void diff_sites(struct diff *diff, const struct diff_side sides[SIDES]);
void diff_free(struct diff *diff);
// Whether a difference with this standard error stands out among so many.
bool diff_beats_chance(double difference, double noise, size_t tests);
