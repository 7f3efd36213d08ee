// SPDX-License-Identifier: GPL-2.0-only
// The sets of samplers and counters behind branches, annotate, mem and ops, for the hardware at
// hand.
#pragma once

#include "cmd/sampling.h"

#define FP_COUNTERS 12

// The total that a floating-point counter adds to.
enum fp_check {
	CHECK_ALL,
	CHECK_ADD,
	CHECK_MUL,
	CHECK_FMA,
	CHECK_DIV,
};

struct fp_counter {
	const char *event;
	enum fp_check check;
	double operations; // for each count
};

struct fp_events {
	const char *names[FP_COUNTERS];
	const struct fp_counter *counters[FP_COUNTERS];
	size_t count;
};

// What SAMPLING_ARITHMETIC counts: the events that every kind of core has, as a thread may run on
// any.
struct fp_events recipes_fp_events(const struct pmu_hardware *hardware);
// Builds the best plan that the hardware allows. `request` has no sampler, or one to go before the
// recipe's. The period or the frequency of `rate`, if it has one, replaces those of the recipe;
// for `branches` only the first, and the others follow a period in proportion.
int recipes_plan(struct plan *plan, enum sampling_purpose purpose,
		 const struct pmu_hardware *hardware, struct request request,
		 struct sampler_request rate, struct error *error);
