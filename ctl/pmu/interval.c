// SPDX-License-Identifier: GPL-2.0-only
// Subtracts snapshots, adds up CPUs and scales the counts of events that took turns.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "pmu/layout.h"

#define RESTING (PMUSCOPE_STATE_ASLEEP | PMUSCOPE_STATE_STOPPED)

void interval_init(struct interval *interval, const struct plan *plan, uint64_t from_ns,
		   uint64_t to_ns)
{
	// Most plans use a hundredth of the room, and this runs for each CPU in each interval.
	memset(interval, 0, offsetof(struct interval, cores));
	memset(interval->uncore, 0, plan->uncore.count * sizeof(*interval->uncore));
	for (size_t i = 0; i < plan->core_count; i++)
		memset(&interval->cores[i], 0,
		       offsetof(struct interval_core, set) +
			       plan->layout->cores[i].schedule.set_count *
				       sizeof(*interval->cores[i].set));
	interval->plan = plan;
	interval->from_ns = from_ns;
	interval->to_ns = to_ns;
}

static int find_core(const struct layout *layout, int cpu)
{
	const struct pmu_hardware *hardware = &layout->hardware;
	struct cpu late;

	for (size_t i = 0; i < hardware->core_count; i++) {
		if (hardware->core_count == 1 || cpuset_has(&hardware->cores[i].cpus, cpu))
			return (int)i;
	}
	// It was offline when the plan was made.
	if (cpu_identify_number(&late, cpu))
		return NOWHERE;
	for (size_t i = 0; i < hardware->core_count; i++) {
		if (hardware->cores[i].kind == late.core.kind)
			return (int)i;
	}
	return NOWHERE;
}

// Snapshots say when they were made. One of a resting CPU also holds for the time since.
static double elapsed_ns(const struct interval *interval, const struct pmuscope_counts *before,
			 const struct pmuscope_counts *after)
{
	uint64_t from = before->time_ns, to = after->time_ns;

	if (!from || (before->state & RESTING))
		from = MAX(from, interval->from_ns);
	if (after->state & RESTING)
		to = MAX(to, interval->to_ns);
	return to > from ? (double)(to - from) : 0;
}

static bool ran_backwards(const struct pmuscope_counts *before, const struct pmuscope_counts *after,
			  size_t sets)
{
	bool backwards = after->aperf < before->aperf;

	for (size_t set = 0; set < sets; set++) {
		backwards |= after->set[set].active < before->set[set].active;
		for (size_t slot = 0; slot < PMUSCOPE_SLOTS; slot++)
			backwards |= after->set[set].count[slot] < before->set[set].count[slot];
	}
	return backwards;
}

static void add_uncore(struct interval *interval, const struct pmuscope_counts *before,
		       const struct pmuscope_counts *after, double elapsed)
{
	for (size_t i = 0; i < interval->plan->uncore.count; i++) {
		const struct pmuscope_uncore_count *from = &before->uncore[i],
						   *to = &after->uncore[i];
		struct interval_uncore *sum = &interval->uncore[i];
		double count, running;

		if (to->running_ns <= from->running_ns || to->count < from->count)
			continue;
		count = (double)(to->count - from->count);
		running = (double)(to->running_ns - from->running_ns);
		sum->count += count;
		sum->per_second += count / running * 1e9;
		sum->coverage += running < elapsed ? running / elapsed : 1;
		sum->domains++;
	}
}

void interval_add(struct interval *interval, int cpu, const struct pmuscope_counts *before,
		  const struct pmuscope_counts *after)
{
	const struct layout *layout = interval->plan->layout;
	double elapsed = elapsed_ns(interval, before, after);
	int index = find_core(layout, cpu);
	struct interval_core *core;
	uint64_t active = 0;
	size_t sets;

	if (index == NOWHERE)
		return;
	core = &interval->cores[index];
	sets = layout->cores[index].schedule.set_count;
	if (ran_backwards(before, after, sets)) {
		interval->dropped++;
		return;
	}
	for (size_t set = 0; set < sets; set++) {
		const struct pmuscope_set_counts *from = &before->set[set], *to = &after->set[set];

		active += to->active - from->active;
		core->set[set].active += to->active - from->active;
		for (size_t slot = 0; slot < PMUSCOPE_SLOTS; slot++)
			core->set[set].count[slot] += to->count[slot] - from->count[slot];
	}
	core->active += active;
	core->aperf += after->aperf - before->aperf;
	// A CPU that has been offline all along is no part of the mean load.
	if (active || cpuset_has(&layout->hardware.cores[index].cpus, cpu))
		core->cpus++;
	// What a CPU did just before it woke is published late, which can take it a little past 1.
	if (elapsed)
		core->busy += fmin((double)active * 1e6 / layout->hardware.tsc_khz / elapsed, 1);
	interval->disturbed |= after->state & PMUSCOPE_STATE_DISTURBED;
	add_uncore(interval, before, after, elapsed);
}

uint64_t interval_active(const struct interval *interval, size_t core, uint32_t sets)
{
	uint64_t active = 0;

	for (; sets; sets &= sets - 1)
		active += interval->cores[core].set[__builtin_ctz(sets)].active;
	return active;
}

uint64_t interval_sum(const struct interval *interval, size_t core, uint32_t sets, int demand)
{
	const struct schedule *schedule = &interval->plan->layout->cores[core].schedule;
	uint64_t sum = 0;

	for (; sets; sets &= sets - 1) {
		int set = __builtin_ctz(sets);

		sum += interval->cores[core].set[set].count[schedule->slot[set][demand]];
	}
	return sum;
}

struct count interval_demand(const struct interval *interval, size_t core, int demand)
{
	const struct schedule *schedule = &interval->plan->layout->cores[core].schedule;
	uint32_t sets = schedule_sets_of(schedule, DEMAND_BIT(demand));
	uint64_t active = interval_active(interval, core, sets), all = interval->cores[core].active;
	struct count count = { .exact = interval_sum(interval, core, sets, demand), .unit = "" };

	count.coverage = active == all ? 1 : (double)active / (double)all;
	if (count.coverage)
		count.total.number = (double)count.exact / count.coverage;
	else
		count.total.unavailable = TOO_SHORT;
	return count;
}

struct value interval_uncore_rate(const struct interval *interval, int index)
{
	if (interval->disturbed)
		return (struct value){ .unavailable = "another program took over the uncore" };
	if (!interval->uncore[index].domains)
		return (struct value){ .unavailable = "it was not counted on these CPUs in time" };
	return (struct value){ interval->uncore[index].per_second };
}

static struct count count_uncore(const struct interval *interval, int index)
{
	const struct interval_uncore *sum = &interval->uncore[index];
	const struct plan *plan = interval->plan;
	uint32_t unit = plan->uncore.at[index].unit, rivals = 0;
	struct count count = { .total = interval_uncore_rate(interval, index),
			       .uncore = true,
			       .unit = "" };

	if (count.total.unavailable)
		return count;
	count.exact = (uint64_t)sum->count;
	count.coverage = 1;
	vec_for_each(other, &plan->uncore)
		rivals += other->unit == unit;
	if (unit != PMUSCOPE_UNIT_ENERGY && rivals > plan->layout->hardware.uncore[unit])
		count.coverage = sum->coverage / sum->domains;
	count.total.number = sum->count / count.coverage;
	if (unit == PMUSCOPE_UNIT_ENERGY) {
		count.total.number /= 1e6;
		count.unit = "J";
	}
	return count;
}

struct count interval_count(const struct interval *interval, size_t event)
{
	const struct layout *layout = interval->plan->layout;
	struct count sum = { .coverage = 1, .unit = "" };
	const char *only = NULL;
	bool everywhere = true, somewhere = false;

	if (layout->uncore.events[event] != NOWHERE)
		return count_uncore(interval, layout->uncore.events[event]);
	for (size_t core = 0; core < interval->plan->core_count; core++) {
		int demand = layout->cores[core].events[event];
		struct count part;

		everywhere &= demand != NOWHERE;
		if (demand == NOWHERE)
			continue;
		somewhere |= interval->cores[core].cpus > 0;
		part = interval_demand(interval, core, demand);
		only = layout->pmus[core].design->bit & E_CORES ? "E-cores" : "P-cores";
		sum.total.number += part.total.number;
		sum.total.unavailable = part.total.unavailable ?: sum.total.unavailable;
		sum.exact += part.exact;
		sum.coverage = fmin(sum.coverage, part.coverage);
	}
	sum.only = everywhere ? NULL : only;
	if (!everywhere && !somewhere)
		sum.total.unavailable = "this kind of core does not count it";
	if (interval->dropped)
		sum.total.unavailable = RAN_BACKWARDS;
	return sum;
}
