// SPDX-License-Identifier: GPL-2.0-only
// Places events on the counters of one kind of core, in sets that take turns.
#pragma once

#include "pmu/event.h"

// A bit for each of a schedule's demands.
__extension__ typedef unsigned __int128 demand_mask;

#define DEMAND_BIT(index) ((demand_mask)1 << (index))

// An event that wants a counter.
struct demand {
	struct plan_counter counter; // but for its slot and sets
	uint32_t slots;		     // where it may go
	uint32_t preferred;
	demand_mask needs; // others that must count beside it
};

// Set `pmu` and zero the rest.
struct schedule {
	const struct core_pmu *pmu;
	struct demand demands[PMUSCOPE_MAX_COUNTERS];
	size_t demand_count;
	demand_mask sets[PMUSCOPE_MAX_SETS];
	size_t set_count;
	demand_mask samplers[PMUSCOPE_MAX_SETS]; // those that fit together; every set has one lot
	size_t lot_count;
	demand_mask everywhere;					// put in each new set that has room
	uint8_t slot[PMUSCOPE_MAX_SETS][PMUSCOPE_MAX_COUNTERS]; // after schedule_finish()
};

// Returns the demand's index. It takes no counter until a group that holds it is added.
// An event that is only counted shares the counter of an equal one.
int schedule_demand(struct schedule *schedule, const struct demand *demand);
// Samplers come first, all at once. Returns false if they cannot all be placed.
bool schedule_samplers(struct schedule *schedule, demand_mask samplers);
// Gets a group counted in one set, displacing that set's samplers only if `insist`.
bool schedule_group(struct schedule *schedule, demand_mask group, bool insist);
// Adds a group that has its set to every other set with room for it.
void schedule_spread(struct schedule *schedule, demand_mask group);
// A bit for each set that holds the whole group.
uint32_t schedule_sets_of(const struct schedule *schedule, demand_mask group);
void schedule_finish(struct schedule *schedule, struct plan_core *plan);
