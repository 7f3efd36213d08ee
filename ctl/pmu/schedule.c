// SPDX-License-Identifier: GPL-2.0-only
// Fills sets first-fit. Whether a set fits is a bipartite matching of its events to counters, so
// the order in which they were asked for never makes a set fail.
#include "pmu/schedule.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator
#define for_each_bit(index, mask)                                                         \
	for (size_t index = 0; index < PMUSCOPE_MAX_COUNTERS && (mask) >> index; index++) \
		if ((mask) >> index & 1)
// NOLINTEND(bugprone-macro-parentheses)

struct placement {
	const struct schedule *schedule;
	uint32_t taken;
	uint32_t pairs; // taken for good
	uint8_t owner[PMUSCOPE_SLOTS];
	uint8_t slot[PMUSCOPE_MAX_COUNTERS];
	uint64_t extras[EXTRA_REGISTERS][2];
	size_t extra_count[EXTRA_REGISTERS];
};

static int highest(uint32_t slots)
{
	return 31 - __builtin_clz(slots);
}

static void take(struct placement *placement, size_t index, int slot)
{
	placement->taken |= 1U << slot;
	placement->owner[slot] = index;
	placement->slot[index] = slot;
}

// High slots go first: fixed counters serve one event, and picky events want the low ones.
static bool match(struct placement *placement, size_t index, uint32_t *tried)
{
	const struct demand *demand = &placement->schedule->demands[index];
	uint32_t open = demand->slots & ~placement->taken;

	if (open) {
		take(placement, index,
		     highest(open & demand->preferred ? open & demand->preferred : open));
		return true;
	}
	while (demand->slots & ~*tried) {
		int slot = highest(demand->slots & ~*tried);

		*tried |= 1U << slot;
		if (match(placement, placement->owner[slot], tried)) {
			take(placement, index, slot);
			return true;
		}
	}
	return false;
}

// Only AMD has pairs, and it has no other constraints, so the lowest is as good as any.
static bool take_pair(struct placement *placement, size_t index)
{
	uint32_t open = placement->schedule->demands[index].slots & ~placement->pairs;

	if (!open)
		return false;
	take(placement, index, __builtin_ctz(open));
	placement->pairs |= 3U << __builtin_ctz(open);
	placement->taken = placement->pairs;
	return true;
}

// Events may share an extra register only if they agree on its value.
static bool take_register(struct placement *placement, const struct plan_counter *counter)
{
	enum extra_register kind =
		event_register(placement->schedule->pmu->design, counter->config);
	size_t *count = &placement->extra_count[kind];

	for (size_t i = 0; i < *count; i++) {
		if (placement->extras[kind][i] == counter->extra)
			return true;
	}
	if (*count == (kind == EXTRA_OFFCORE ? 2 : 1))
		return false;
	placement->extras[kind][(*count)++] = counter->extra;
	return true;
}

static bool place(struct placement *placement, const struct schedule *schedule, demand_mask set)
{
	size_t precise = 0;

	*placement = (struct placement){ .schedule = schedule };
	for_each_bit(i, set) {
		const struct plan_counter *counter = &schedule->demands[i].counter;

		precise += !!(counter->flags & PMUSCOPE_COUNT_PRECISE);
		if (!take_register(placement, counter))
			return false;
		if ((counter->flags & PMUSCOPE_COUNT_PAIRED) && !take_pair(placement, i))
			return false;
	}
	// Their PEBS records do not say which counter they are from.
	if (precise > 1 && (schedule->pmu->design->bit & (HSW | BDW)))
		return false;
	for_each_bit(i, set) {
		uint32_t tried = placement->pairs;

		if (!(schedule->demands[i].counter.flags & PMUSCOPE_COUNT_PAIRED) &&
		    !match(placement, i, &tried))
			return false;
	}
	return true;
}

// Adds the group to the set if it fits.
static bool join(const struct schedule *schedule, demand_mask *set, demand_mask group)
{
	demand_mask joined = *set | group;
	struct placement placement;

	for_each_bit(i, group)
		joined |= schedule->demands[i].needs;
	if (!place(&placement, schedule, joined))
		return false;
	*set = joined;
	return true;
}

int schedule_demand(struct schedule *schedule, const struct demand *demand)
{
	const struct plan_counter *wanted = &demand->counter;

	for (size_t i = 0; !wanted->period && i < schedule->demand_count; i++) {
		const struct plan_counter *other = &schedule->demands[i].counter;

		if (other->config == wanted->config && other->extra == wanted->extra &&
		    other->flags == wanted->flags && schedule->demands[i].slots != IBS_SLOT)
			return (int)i;
	}
	// The limits on a request leave room for every table.
	if (schedule->demand_count == ARRAY_SIZE(schedule->demands))
		abort();
	schedule->demands[schedule->demand_count] = *demand;
	return (int)schedule->demand_count++;
}

bool schedule_samplers(struct schedule *schedule, demand_mask samplers)
{
	struct placement placement;

	for_each_bit(i, samplers) {
		size_t lot = 0;

		while (!join(schedule, &schedule->samplers[lot], DEMAND_BIT(i))) {
			if (!schedule->samplers[lot] || ++lot == PMUSCOPE_MAX_SETS)
				return false;
		}
		schedule->lot_count += lot == schedule->lot_count;
	}
	// A sampler keeps its counter from set to set, and with it its progress through the period.
	for (size_t lot = 0; lot < schedule->lot_count; lot++) {
		place(&placement, schedule, schedule->samplers[lot]);
		for_each_bit(i, schedule->samplers[lot] & samplers)
			schedule->demands[i].slots = 1U << placement.slot[i];
		schedule->sets[schedule->set_count++] = schedule->samplers[lot];
	}
	return true;
}

// Whether the set keeps room for the events that should be everywhere.
static bool join_roomily(const struct schedule *schedule, demand_mask *set, demand_mask group)
{
	return join(schedule, set, group | schedule->everywhere);
}

bool schedule_group(struct schedule *schedule, demand_mask group, bool insist)
{
	size_t count = schedule->set_count;
	demand_mask set = schedule->lot_count ? schedule->samplers[count % schedule->lot_count] : 0;

	if (!group || schedule_sets_of(schedule, group))
		return true;
	for (size_t i = 0; i < count; i++) {
		if (join_roomily(schedule, &schedule->sets[i], group))
			return true;
	}
	if (!join_roomily(schedule, &set, group)) {
		for (size_t i = 0; i < count; i++) {
			if (join(schedule, &schedule->sets[i], group))
				return true;
		}
		if (!join(schedule, &set, group)) {
			set = 0;
			if (!insist || !join(schedule, &set, group))
				return false;
		}
	}
	if (count == PMUSCOPE_MAX_SETS)
		return false;
	schedule->sets[schedule->set_count++] = set;
	return true;
}

void schedule_spread(struct schedule *schedule, demand_mask group)
{
	if (!schedule_sets_of(schedule, group))
		return;
	for (size_t i = 0; i < schedule->set_count; i++)
		join(schedule, &schedule->sets[i], group);
}

uint32_t schedule_sets_of(const struct schedule *schedule, demand_mask group)
{
	uint32_t sets = 0;

	for (size_t i = 0; i < schedule->set_count; i++)
		sets |= (uint32_t)((schedule->sets[i] & group) == group) << i;
	return sets;
}

static void emit(struct plan_core *plan, const struct plan_counter *counter)
{
	vec_for_each(other, &plan->counters) {
		if (other->slot == counter->slot && other->config == counter->config &&
		    other->extra == counter->extra && other->flags == counter->flags &&
		    other->id == counter->id) {
			other->sets |= counter->sets;
			return;
		}
	}
	vec_push(&plan->counters, *counter);
}

void schedule_finish(struct schedule *schedule, struct plan_core *plan)
{
	const struct design *design = schedule->pmu->design;
	struct placement placement;

	for (size_t set = 0; set < schedule->set_count; set++) {
		place(&placement, schedule, schedule->sets[set]);
		memcpy(schedule->slot[set], placement.slot, sizeof(placement.slot));
		for_each_bit(i, schedule->sets[set]) {
			struct plan_counter counter = schedule->demands[i].counter;

			counter.slot = placement.slot[i];
			counter.sets = 1U << set;
			// The event code picks between the two offcore registers.
			if (event_register(design, counter.config) == EXTRA_OFFCORE &&
			    counter.extra != placement.extras[EXTRA_OFFCORE][0])
				counter.config ^= design->offcore[0] ^ design->offcore[1];
			// The other counters have one event each, and no selector.
			if (counter.slot >= PMUSCOPE_SLOT_FIXED &&
			    counter.slot != PMUSCOPE_SLOT_IBS)
				counter.config &= ANY_THREAD;
			emit(plan, &counter);
		}
	}
}
