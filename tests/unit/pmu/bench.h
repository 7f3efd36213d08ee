// SPDX-License-Identifier: GPL-2.0-only
// An imagined machine, and the counts that its CPUs would publish for a plan.
#pragma once

#include <math.h>

#include "pmu/design.h"
#include "pmu/metrics.h"
#include "pmu/request.h"

#define BENCH_KHZ 1000000 // so that a TSC tick is a nanosecond
#define BENCH_START_NS UINT64_C(5000000000)
#define BENCH_SECOND UINT64_C(1000000000)

struct bench {
	struct machine machine;
	struct pmu_hardware hardware;
	struct plan plan;
	struct error error;
};

// CPU n is of the nth kind. Every uncore unit is there.
static inline void bench_init(struct bench *bench, const char *name, bool smt)
{
	*bench = (struct bench){ .hardware = { .tsc_khz = BENCH_KHZ,
					       .uncore = { 7, 2, 2, 4, 6, 4, 4 } } };
	if (machine_imagine(&bench->machine, name, &bench->error))
		abort();
	bench->hardware.core_count = bench->machine.kind_count;
	for (size_t i = 0; i < bench->machine.kind_count; i++) {
		bench->machine.kinds[i].core.features |= smt ? PMUSCOPE_FEATURE_SMT : 0;
		bench->hardware.cores[i] = bench->machine.kinds[i].core;
	}
}

static inline int bench_plan(struct bench *bench, struct request request)
{
	plan_free(&bench->plan);
	request.cpu = bench->machine.kinds;
	return plan_build(&bench->plan, &bench->hardware, &request, &bench->error);
}

// The event that a counter counts, which for all but general counters its slot decides.
static inline uint64_t bench_event(const struct plan_counter *counter)
{
	static const uint64_t fixed[] = { 0x00c0, 0x003c, 0x0300, 0x0400, 0x0073, 0x019c, 0x02c2 };

	if (counter->slot >= PMUSCOPE_SLOT_METRIC)
		return EVENT(0x00, 0x80 + counter->slot - PMUSCOPE_SLOT_METRIC);
	if (counter->slot >= PMUSCOPE_SLOT_FIXED && counter->slot != PMUSCOPE_SLOT_IBS)
		return fixed[counter->slot - PMUSCOPE_SLOT_FIXED] | counter->config;
	return counter->config;
}

// How often an event occurs in a nanosecond of a set's time.
typedef double bench_rate(const void *context, uint64_t event, int set);

// A second passes, in which the CPU is active for `active_ns`, shared evenly among the sets.
static inline void bench_run(const struct plan_core *plan, uint64_t active_ns, bench_rate *rate,
			     const void *context, struct pmuscope_counts *counts)
{
	uint32_t sets = 0;

	vec_for_each(counter, &plan->counters)
		sets |= counter->sets;
	counts->time_ns = (counts->time_ns ? counts->time_ns : BENCH_START_NS) + BENCH_SECOND;
	counts->aperf += 2 * active_ns;
	for (int set = 0; set < __builtin_popcount(sets); set++) {
		uint64_t share = active_ns / __builtin_popcount(sets);

		counts->set[set].active += share;
		vec_for_each(counter, &plan->counters) {
			if (counter->sets >> set & 1)
				counts->set[set].count[counter->slot] += llround(
					(double)share * rate(context, bench_event(counter), set));
		}
	}
}

// The first second of one CPU.
static inline void bench_interval(struct interval *interval, const struct plan *plan, int cpu,
				  const struct pmuscope_counts *counts)
{
	static const struct pmuscope_counts start;

	interval_init(interval, plan, BENCH_START_NS, BENCH_START_NS + BENCH_SECOND);
	interval_add(interval, cpu, &start, counts);
}
