// SPDX-License-Identifier: GPL-2.0-only
// What the hardware offers and what to run on it: the contract between `pmu` and `driver`.
// The fields mirror the attributes of pmuscope/netlink.h.
#pragma once

#include <pmuscope/ring.h>

#include "base/alloc.h"
#include "base/cpuset.h"

struct pmu_core {
	struct cpuset cpus;
	uint32_t kind;
	uint32_t slots;
	uint32_t precise_slots;
	uint32_t features;
	uint32_t branch_depth;
};

struct pmu_hardware {
	struct pmu_core cores[PMUSCOPE_MAX_CORES];
	size_t core_count;
	uint8_t uncore[PMUSCOPE_UNITS];
	uint32_t tsc_khz;
};

// An event that takes samples. Its samples carry the ID plan_sample_id(its index in the plan).
struct plan_sampler {
	char *name;
	const char *method; // such as "PEBS", "IBS" or "counter overflow"
	bool bare;	    // without the plan's branch records
	// As perf would describe it: type, config, config1, exclude_*, precise_ip, freq and the
	// period or frequency. The driver fills in the rest.
	struct perf_event_attr attr;
};

static inline uint64_t plan_sample_id(size_t sampler)
{
	return sampler + 1;
}

struct plan_counter {
	uint32_t slot;
	uint32_t sets;
	uint32_t flags;
	uint64_t config;
	uint64_t extra;
	uint32_t period; // 0 counts only; with a frequency, the period to start from
	uint32_t frequency;
	uint64_t id;
	const uint64_t *sources;
	size_t source_count;
};

struct plan_core {
	uint32_t kind;
	VEC(struct plan_counter) counters;
};

struct plan_uncore {
	uint32_t unit;
	uint64_t config;
};

struct plan {
	struct plan_core cores[PMUSCOPE_MAX_CORES]; // in the order of pmu_hardware
	size_t core_count;
	VEC(struct plan_sampler) samplers;
	VEC(struct plan_uncore) uncore;
	uint32_t fields;
	uint32_t branches;
	bool timer;	       // the one sampler is the kernel's, and the module is not used
	VEC(char *) notes;     // what the user should hear of the choices made, a line each
	struct layout *layout; // for `pmu` alone: where each count will be found
};
