// SPDX-License-Identifier: GPL-2.0-only
// Tries each feature of the PMU on code whose answers are known.
#pragma once

#include "pmu/plan.h"

enum check_outcome {
	CHECK_PASSED,
	CHECK_FAILED,
	CHECK_SKIPPED, // this machine lacks the feature
	CHECK_OUTCOMES,
};

struct check_result {
	const char *feature;
	size_t core; // in pmu_hardware.cores
	int cpu;
	enum check_outcome outcome;
	char *detail; // what was found, and what was expected
};

typedef VEC(struct check_result) check_results;

// On one CPU of each kind. Fails only if the PMU cannot be had at all.
int checks_run(check_results *results, const struct pmu_hardware *hardware, struct error *error);
void checks_free(check_results *results);
