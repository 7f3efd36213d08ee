// SPDX-License-Identifier: GPL-2.0-only
// What an event's name means on one kind of core, and what it needs from that core.
#pragma once

#include "pmu/design.h"
#include "pmu/spec.h"

// One kind of core of a machine.
struct core_pmu {
	const struct cpu *cpu;
	const struct design *design;
	const struct pmu_core *core;
};

struct event {
	uint32_t unit; // a pmuscope_unit, or CORE_UNIT
	uint64_t config;
	uint64_t extra;
};

// The registers that hold an event's `extra`.
enum extra_register {
	EXTRA_NONE,
	EXTRA_OFFCORE, // two of them
	EXTRA_LATENCY,
	EXTRA_FRONTEND,
	EXTRA_REGISTERS,
};

#define EVENT_ABSENT 1

// Returns 0, -1, or EVENT_ABSENT, without an error, if this kind of core has no such event.
int event_resolve(const struct core_pmu *pmu, const struct event_spec *spec, struct event *event,
		  struct error *error);
// Whether the name or raw event is one that this kind of core can use.
bool event_find(const struct core_pmu *pmu, const char *text, struct event *event);
// The bits that this core's rows carry in the tables.
uint32_t core_pmu_rows(const struct core_pmu *pmu);
// The slots on which the event counts, and those of them on which it takes PEBS samples.
uint32_t event_slots(const struct core_pmu *pmu, uint64_t config);
uint32_t event_precise_slots(const struct core_pmu *pmu, uint64_t config);
enum extra_register event_register(const struct design *design, uint64_t config);
// Whether the event counts only while PEBS is on.
bool event_needs_pebs(const struct design *design, uint64_t config);
// Whether it takes the next counter too.
bool event_is_paired(const struct design *design, uint64_t config);
// Whether it leaks counts into the sibling thread's counters (erratum HSD29).
bool event_corrupts_sibling(const struct core_pmu *pmu, uint64_t config);
// The PERF_COUNT_HW_* that perf has for this name, or -1.
int event_perf_number(const char *name);
