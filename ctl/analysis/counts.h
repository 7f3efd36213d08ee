// SPDX-License-Identifier: GPL-2.0-only
// The counts and metrics of one span of time: in all, and for each kind of core, CPU and socket.
#pragma once

#include "pmu/domain.h"
#include "pmu/request.h"

// One CPU's totals at the two ends of the span.
struct snapshots {
	int cpu;
	struct pmuscope_counts before, after;
};

typedef VEC(struct snapshots) snapshot_list;

struct counts_row {
	char name[48]; // "P-cores", "3", "socket 0"
	int cpu;
	const struct domain *domain;
	struct count counts[REQUEST_MAX_EVENTS];
	struct metrics metrics;
};

typedef VEC(struct counts_row) counts_rows;

struct counts {
	// Set by the caller.
	const struct plan *plan;
	const struct request *request;
	const char *machine;
	const char *scope; // "all CPUs"
	name_list labels;  // of the events
	domain_list domains;
	bool per_cpu;
	bool bare_cpus;					 // their rows need no metrics
	struct downtime downtime_before, downtime_after; // at the two ends of the span

	double time, seconds; // the span's end since the start, and its length
	struct counts_row total;
	counts_rows kinds; // empty unless there are several
	counts_rows cpus;
	counts_rows uncore;
};

// Fills in the rest. The capture began at `start_ns`.
void counts_measure(struct counts *counts, const snapshot_list *cpus, uint64_t start_ns,
		    uint64_t from_ns, uint64_t to_ns);
void counts_free(struct counts *counts);
