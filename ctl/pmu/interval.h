// SPDX-License-Identifier: GPL-2.0-only
// What one CPU, or several together, counted between two snapshots.
#pragma once

#include "pmu/plan.h"

// A figure, or the reason why there is none.
struct value {
	double number;
	const char *unavailable; // NULL if `number` holds; lives as long as the plan
};

// Callers need none of the fields.
struct interval {
	const struct plan *plan;
	uint64_t from_ns, to_ns;
	unsigned int dropped; // snapshots that ran backwards
	bool disturbed;
	struct interval_core {
		unsigned int cpus;
		double busy; // in CPUs
		uint64_t active;
		uint64_t aperf;
		struct pmuscope_set_counts set[PMUSCOPE_MAX_SETS];
	} cores[PMUSCOPE_MAX_CORES];
	struct interval_uncore {
		double count, per_second, coverage;
		unsigned int domains;
	} uncore[PMUSCOPE_MAX_UNCORE];
};

// The times are those at which the caller took the snapshots, or the capture began and ended.
// A sleeping CPU does not republish, so they are what says how long it was idle.
void interval_init(struct interval *interval, const struct plan *plan, uint64_t from_ns,
		   uint64_t to_ns);
// `before` may be all zeros, for the start of the capture.
void interval_add(struct interval *interval, int cpu, const struct pmuscope_counts *before,
		  const struct pmuscope_counts *after);

struct count {
	struct value total; // scaled up to the whole interval if the event took turns
	uint64_t exact;	    // what was counted; equals `total` at full coverage
	double coverage;    // 0 to 1
	bool uncore;	    // so it describes no CPU in particular
	const char *unit;   // "" for events, "J" for energy
	const char *only;   // such as "P-cores", if other kinds lack the event; or NULL
};

// The count of request.events[event].
struct count interval_count(const struct interval *interval, size_t event);
