// SPDX-License-Identifier: GPL-2.0-only
// Turns what a command wants to know into a plan for the hardware at hand.
#pragma once

#include "pmu/cpu.h"

struct sampler_request {
	const char *name;   // one event, with any modifiers; event_list_split() parts `a,b`
	uint64_t period;    // events between samples, or 0 and
	uint64_t frequency; // samples a second; both 0 means SAMPLER_DEFAULT_FREQUENCY
	bool bare;	    // without the request's branch records
};

#define SAMPLER_DEFAULT_FREQUENCY 4000
#define REQUEST_MAX_EVENTS 64
#define REQUEST_MAX_SAMPLERS 12

// All zeros asks for nothing.
struct request {
	const char *const *events; // to count, each one event; see interval_count()
	size_t event_count;
	const struct sampler_request *samplers; // become plan.samplers, in this order
	size_t sampler_count;
	bool metrics;		// whatever metrics_compute() needs from the cores
	bool uncore;		// and from the uncore units, as far as the machine has them
	bool per_process;	// the capture will follow processes
	bool imprecise;		// use PEBS or IBS only for an event that has `:p` or needs it
	uint32_t privilege;	// PMUSCOPE_COUNT_USER or _KERNEL where no modifier says; 0 is both
	uint32_t fields;	// PMUSCOPE_FIELD_*
	uint32_t branches;	// PERF_SAMPLE_BRANCH_*; without privileges, the samplers' are added
	const struct cpu *cpu;	// NULL means this machine's
	uint64_t pinned_events; // a bit for each of `events` that should not take turns
};

// On failure there is nothing to free.
int plan_build(struct plan *plan, const struct pmu_hardware *hardware,
	       const struct request *request, struct error *error);
void plan_free(struct plan *plan);
const struct pmu_hardware *plan_hardware(const struct plan *plan);
// Of plan.cores[core]: "Golden Cove", and the CPUs that were online when the plan was built.
const char *plan_core_name(const struct plan *plan, size_t core);
const struct cpuset *plan_core_cpus(const struct plan *plan, size_t core);

typedef VEC(char *) name_list;

// Appends the events of `cycles, cpu/event=0xc5,umask=0x80/u`, for event_list_free() to free.
int event_list_split(name_list *names, const char *text, struct error *error);
// Appends the events that are counted by default, as far as this machine has them.
void event_list_defaults(name_list *names, const struct pmu_hardware *hardware);
void event_list_free(name_list *names);
