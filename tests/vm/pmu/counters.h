// SPDX-License-Identifier: GPL-2.0-only
/* A CPU's counters, brought up to date from its signals only when somebody needs them. */
#pragma once

#include "events.h"

#define COUNTER_BITS 48
#define COUNTER_MASK LOW_BITS(COUNTER_BITS)
#define MAX_COUNTERS 22

struct counter {
	u64 value;
	u64 parts; /* of an event, left over */
	u64 mark;  /* the formula's value when it was last folded in */
	u64 due;   /* the formula's value at which the counter wraps */
	struct formula formula;
};

/* The u32 fields are sets of counters. */
struct counters {
	/* Set by the PMU's registers; counters_resume() applies a change. */
	u32 in_user;
	u32 in_kernel;
	u32 watched; /* their overflow must be noticed at once */
	u32 precise; /* and must be pinned on one instruction */

	u32 running;
	bool user;
	unsigned int parts_per_event; /* may be changed along with the sets */
	const u64 *signals;
	/* When an imprecise counter of instructions, or of cycles, will next overflow. */
	u64 due_instruction;
	u64 due_slot;
	u32 checked; /* the other running, watched counters */
	struct counter all[MAX_COUNTERS];
};

void counters_init(struct counters *counters, const u64 *signals, unsigned int width);
/* Brings every value up to date, and returns the counters that wrapped. */
u32 counters_fold(struct counters *counters);
/* Follows counters_fold(), once values, formulas, the sets or the privilege level are changed. */
void counters_resume(struct counters *counters);
/* Whether a watched counter has wrapped. */
bool counters_due(const struct counters *counters);
/* Whether a precise counter might wrap within so many instructions. */
bool counters_precise_soon(const struct counters *counters, unsigned int instructions);
