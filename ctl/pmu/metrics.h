// SPDX-License-Identifier: GPL-2.0-only
// Figures derived from an interval's counts, and the bottleneck that they point to.
#pragma once

#include "pmu/downtime.h"
#include "pmu/interval.h"

// Less work than this, in CPUs, is an idle machine's housekeeping.
#define IDLE_BELOW 0.05

// Shares and rates run from 0 to 1.
enum metric {
	METRIC_LOAD,	  // the mean over the interval's CPUs
	METRIC_CPUS_BUSY, // and the sum
	METRIC_FREQUENCY, // hertz, while not halted
	METRIC_IPC,
	METRIC_BRANCH_MISS_RATE,
	METRIC_BRANCH_MPKI, // misses per thousand instructions
	METRIC_CACHE_MISS_RATE,
	METRIC_CACHE_MPKI,
	// Top-down level 1, as shares of pipeline slots. The first four are known together or not
	// at all. They add up to 1, with METRIC_SMT_CONTENTION where that is known.
	METRIC_RETIRING,
	METRIC_BAD_SPECULATION,
	METRIC_FRONTEND,
	METRIC_BACKEND,
	METRIC_SMT_CONTENTION,
	// Level 2: each of the first four, split in two.
	METRIC_HEAVY_OPERATIONS,
	METRIC_LIGHT_OPERATIONS,
	METRIC_MISPREDICTS,
	METRIC_MACHINE_CLEARS,
	METRIC_FETCH_LATENCY,
	METRIC_FETCH_BANDWIDTH,
	METRIC_MEMORY_BOUND,
	METRIC_CORE_BOUND,
	// For cores that do not account for slots. They overlap, so never stack them in a bar.
	METRIC_RETIRING_ESTIMATE,
	METRIC_BAD_SPECULATION_ESTIMATE,
	METRIC_FRONTEND_ESTIMATE,
	METRIC_BACKEND_ESTIMATE,
	// Uncore, for the sockets or CCXs whose CPUs were all added to the interval.
	METRIC_LLC_ACCESSES, // a second
	METRIC_LLC_MISSES,   // a second
	METRIC_LLC_MISS_RATE,
	METRIC_MEMORY_BANDWIDTH,	 // bytes a second, at the memory controllers
	METRIC_MEMORY_BANDWIDTH_DERIVED, // from requests, where the controllers are out of reach
	METRIC_PACKAGE_POWER,		 // watts
	METRIC_CORES_POWER,
	METRIC_DRAM_POWER,
	METRICS,
	METRIC_FIRST_UNCORE = METRIC_LLC_ACCESSES,
};

enum metric_unit {
	UNIT_NUMBER,
	UNIT_SHARE,
	UNIT_HERTZ,
	UNIT_PER_SECOND,
	UNIT_BYTES_PER_SECOND,
	UNIT_WATTS,
};

struct metric_info {
	const char *key;   // in JSON
	const char *label; // for people
	enum metric_unit unit;
	const char *help;
};

extern const struct metric_info metric_info[METRICS];

enum bottleneck {
	BOTTLENECK_NONE,
	BOTTLENECK_IDLE,
	BOTTLENECK_RETIRING,
	BOTTLENECK_BAD_SPECULATION,
	BOTTLENECK_FRONTEND,
	BOTTLENECK_BACKEND,
};

struct second_cause {
	enum bottleneck bottleneck; // BOTTLENECK_NONE if there is none
	const char *words;
};

struct verdict {
	enum bottleneck bottleneck;
	const char *words; // at most 22 columns: "waiting for memory"; "unavailable" for NONE
	char detail[400];  // sentences on all the causes, and what to try; for NONE, the reason
	bool estimated;	   // from the METRIC_*_ESTIMATE indicators; say so beside it
	bool waits;	   // the target mostly did not run, which must be said before all else
	struct second_cause second;
	char both[24]; // in place of the words, if not empty: "memory + mispredicts"
};

struct metrics {
	struct value value[METRICS];
	struct verdict verdict;
	size_t core;	      // the kind of core described, as an index into pmu_hardware.cores
	double coverage;      // the least share of active time behind any figure; NAN if idle
	unsigned int dropped; // impossible readings, which were made unavailable
};

// The first of the two metrics into which one of level 1 splits.
static inline enum metric metric_first_half(enum metric share)
{
	return METRIC_HEAVY_OPERATIONS + 2 * (share - METRIC_RETIRING);
}

// The share of level 1 that a bottleneck, from BOTTLENECK_RETIRING on, is named after.
static inline enum metric bottleneck_metric(enum bottleneck bottleneck)
{
	return METRIC_RETIRING + (bottleneck - BOTTLENECK_RETIRING);
}

// Kinds of core do not mix: if the interval holds several, this describes the busiest.
void metrics_compute(const struct interval *interval, struct metrics *metrics);
void metrics_compute_core(const struct interval *interval, size_t core, struct metrics *metrics);
// For the verdict on a whole target: rewrites it and returns true if that mostly did not run.
bool verdict_allow_for_downtime(struct verdict *verdict, const struct downtime *downtime);
struct verdict verdict_without_cause(enum bottleneck bottleneck, const char *words,
				     const char *detail);
// Adds to the detail, as far as there is room.
void verdict_append(struct verdict *verdict, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline const char *verdict_in_brief(const struct verdict *verdict)
{
	return *verdict->both ? verdict->both : verdict->words;
}

// As in JSON: "bad_speculation", or NULL for BOTTLENECK_NONE.
const char *bottleneck_key(enum bottleneck bottleneck);
// "1.25", "48.0%", "3.20 GHz", "12.4 GB/s". Returns `text`.
char *metric_format(enum metric metric, double number, char text[static 32]);
