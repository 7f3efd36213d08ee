// SPDX-License-Identifier: GPL-2.0-only
// One capture of one kernel, which runs in a child process on one CPU.
#pragma once

#include "pmu/metrics.h"
#include "pmu/request.h"
#include "profile/record.h"
#include "selftest/kernels.h"

struct trial {
	// Set by the caller.
	const struct pmu_hardware *hardware;
	int cpu;
	struct request request; // without `per_process`, everything on the CPU is counted
	kernel *kernel;
	uint64_t iterations;
	const void *data;
	void (*on_sample)(void *context, const struct sample *sample);
	void *context;

	struct plan plan;
	struct interval interval;
	struct metrics metrics;
	double seconds;
};

enum trial_status {
	TRIAL_RAN,
	TRIAL_IMPOSSIBLE, // this machine lacks what the request needs
	TRIAL_FAILED,
};

// Whatever the status, the caller frees trial->plan.
enum trial_status trial_run(struct trial *trial, struct error *error);
