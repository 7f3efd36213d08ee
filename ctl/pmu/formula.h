// SPDX-License-Identifier: GPL-2.0-only
// Compiles and evaluates the rows of tables/formulas.c.
//
// A formula has numbers, names, parentheses, + - * and / with spaces around them, and
//   share(a, b)  a / b held between 0 and 1, and 0 if b is
//   above(a, b)  1 if a > b, or 0
// A name is another row or an event. Each row is a ratio: the events that it names are counted
// together, in one set, while the rows that it names have sets of their own. A row whose name
// starts with $ is only an abbreviation, and its events belong to whichever ratio names it.
#pragma once

#include "pmu/interval.h"
#include "pmu/schedule.h"

struct ratio {
	const char *name;
	int root;
	demand_mask inputs;
	uint64_t uses;	   // a bit for itself and each ratio that it depends on
	char *unavailable; // why this CPU cannot have it
	uint32_t sets;	   // left for the caller
};

// Fill in the first four fields and zero the rest.
struct program {
	uint32_t rows; // the table's bits for this CPU
	bool smt;
	// Gives an event a number below PMUSCOPE_MAX_COUNTERS, or fails.
	int (*find_input)(void *context, const char *event, struct error *error);
	void *context;
	VEC(struct node) nodes;
	VEC(struct ratio) ratios;
};

// The index of the named ratio, or -1 if this CPU has no such row.
int program_compile(struct program *program, const char *name);
void program_free(struct program *program);

typedef struct value input_reader(const void *context, const struct ratio *ratio, int input);

struct value program_evaluate(const struct program *program, int ratio, input_reader *read,
			      const void *context);
