// SPDX-License-Identifier: GPL-2.0-only
// Arithmetic by function: how often each block ran, times what its instructions calculate.
#pragma once

#include "analysis/code.h"

#define OPS_FULL_COVERAGE 0.999

// Operations are by element, so one add of four lanes is four.
struct ops_counts {
	double operations[OPERATIONS][WIDTHS];
	double errors[OPERATIONS]; // with 95% confidence, from sampling alone
	double instructions;	   // of every kind
};

struct ops_row {
	uint32_t function;
	const char *problem; // why its code could not be read, or NULL
	double share;	     // of the samples
	struct ops_counts counts;
};

// What a hardware counter counted: the floating-point operations of some kinds, x87's aside.
struct ops_check {
	const char *key, *name;
	uint32_t operations; // a bit for each kind
	uint32_t perhaps;    // kinds that the counter may or may not include
	double fma_weight;
	double counted;
	double coverage; // the share of the time that the counters ran
	// These are set by ops_table_check().
	double estimated; // from the samples alone
	bool agrees;
	bool fitted; // the rows have been made to add up to `counted`
};

struct ops_table {
	enum count_basis basis;
	VEC(struct ops_row) rows; // the most arithmetic first, and last those without code
	struct ops_counts total;
	double unread_share; // of the samples, in code that could not be read
	VEC(struct ops_check) checks;
	const char *unchecked; // why there are no checks
};

void ops_table_build(struct ops_table *table, const struct code *code, const struct filter *filter);
void ops_table_check(struct ops_table *table, struct ops_check check);
void ops_table_free(struct ops_table *table);
// Over all widths.
double ops_sum(const struct ops_counts *counts, enum operation operation);
