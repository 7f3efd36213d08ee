// SPDX-License-Identifier: GPL-2.0-only
// The part of a plan that only this layer sees: where each count and each metric will be found.
#pragma once

#include "pmu/formula.h"
#include "pmu/metrics.h"
#include "pmu/request.h"

#define NOWHERE (-1)
#define TOO_SHORT "the time was too short for its turn on the counters"
#define RAN_BACKWARDS "a CPU's counts ran backwards"

struct core_layout {
	struct schedule schedule;
	struct program program;
	uint32_t privilege;		 // at which the metrics' events are counted
	int ratios[METRIC_FIRST_UNCORE]; // in `program`, or NOWHERE
	int events[REQUEST_MAX_EVENTS];	 // the demand of each counted event, or NOWHERE
	int cycles;			 // and that of cycles, at `privilege`
};

struct uncore_layout {
	struct program program;
	VEC(struct uncore_input {
		struct plan_uncore event;
		int index; // in plan.uncore, or NOWHERE
	})
	inputs;
	int ratios[METRICS];		// from METRIC_FIRST_UNCORE
	int events[REQUEST_MAX_EVENTS]; // in plan.uncore, or NOWHERE
};

struct layout {
	struct cpu cpu;
	struct pmu_hardware hardware;
	bool per_process;
	bool metrics; // were asked for
	struct core_pmu pmus[PMUSCOPE_MAX_CORES];
	struct core_layout cores[PMUSCOPE_MAX_CORES];
	struct uncore_layout uncore;
};

// The steps of plan_build(), in order.
void layout_start(struct plan *plan, const struct pmu_hardware *hardware,
		  const struct request *request);
int samplers_plan(struct plan *plan, const struct request *request, struct error *error);
int counting_plan(struct plan *plan, const struct request *request, struct error *error);
// Adds a counted event, and returns its index in plan.uncore.
int uncore_plan_event(struct plan *plan, const struct event *event, struct error *error);
void uncore_plan_metrics(struct plan *plan, bool wanted);

// Leaves either a period or a frequency: the event's own, the request's or the default.
int samplers_settle_rate(struct sampler_request *rate, const struct event_spec *spec,
			 struct error *error);

// The privilege at which an event is counted, given what its modifiers say.
static inline uint32_t request_privilege(const struct request *request, uint32_t modifiers)
{
	if (modifiers)
		return modifiers;
	return request->privilege ? request->privilege
				  : PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL;
}

// A demand to count the event, whose companions are added to the schedule.
struct demand counting_demand(struct schedule *schedule, const struct event *event,
			      uint32_t privilege);

// Sums over the sets with a bit in `sets`.
uint64_t interval_active(const struct interval *interval, size_t core, uint32_t sets);
uint64_t interval_sum(const struct interval *interval, size_t core, uint32_t sets, int demand);
// Scaled up to all sets.
struct count interval_demand(const struct interval *interval, size_t core, int demand);
struct value interval_uncore_rate(const struct interval *interval, int index);

struct verdict verdict_find(const struct metrics *metrics, const struct design *design, bool idle);
