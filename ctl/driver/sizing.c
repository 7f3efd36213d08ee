// SPDX-License-Identifier: GPL-2.0-only
// Chooses a capture's CPUs, its tick and the size of its rings.
#include "driver/sizing.h"

#include <sys/param.h>

#include "base/clock.h"

// Precise samples wait up to a tick in the hardware's buffer.
#define SAMPLING_TICK_US 20000
// The tool is woken at each quarter of a ring, and a write to a file costs much the same at any
// size.
#define SMALLEST_RING (256 << 10)
// What the kernel lets any user lock for each CPU.
#define LARGEST_TIMER_RING (512 << 10)

static size_t count_sets(const struct plan *plan)
{
	uint32_t sets = 1;

	for (size_t i = 0; i < plan->core_count; i++) {
		vec_for_each(counter, &plan->cores[i].counters)
			sets |= counter->sets;
	}
	return __builtin_popcount(sets);
}

// As seldom as the job allows, and so that an interval is a whole number of ticks.
static void choose_tick(struct sizing *sizing, struct session_scope *scope, const struct plan *plan)
{
	uint64_t interval_us = scope->interval_ns / NS_PER_US;
	uint64_t tick_us = plan->samplers.count ? SAMPLING_TICK_US : PMUSCOPE_MAX_TICK_US;

	// Each set gets several turns in an interval, or in a short command's life.
	if (sizing->set_count > 1)
		tick_us = MIN(SAMPLING_TICK_US,
			      interval_us ? interval_us / (4 * sizing->set_count) : 4000);
	if (scope->tick_us)
		tick_us = MIN(tick_us, scope->tick_us);
	tick_us = MAX(tick_us, PMUSCOPE_MIN_TICK_US);
	sizing->ticks_per_interval =
		MAX(1, MIN(howmany(interval_us, tick_us), interval_us / PMUSCOPE_MIN_TICK_US));
	if (interval_us)
		tick_us = MAX(interval_us / sizing->ticks_per_interval, PMUSCOPE_MIN_TICK_US);
	scope->tick_us = MIN(tick_us, PMUSCOPE_MAX_TICK_US);
}

// Room for about half a second, if all CPUs together can afford it.
static uint32_t choose_ring(const struct plan *plan, int cpus)
{
	uint64_t rate = 0, bytes = 64, size = SMALLEST_RING;

	if (!plan->samplers.count)
		return 0;
	vec_for_each(sampler, &plan->samplers)
		rate += sampler->attr.freq ? sampler->attr.sample_freq : 16000;
	bytes += plan->fields & PMUSCOPE_FIELD_OUTCOME ? 16 : 0;
	bytes += (plan->branches ? 768 : 0) + (plan->fields & PMUSCOPE_FIELD_CALLCHAIN ? 256 : 0);
	while (size < rate * bytes / 2 && size < 4 << 20 &&
	       size * cpus < PMUSCOPE_MAX_RING_MEMORY / 4)
		size *= 2;
	return plan->timer ? MIN(size, LARGEST_TIMER_RING) : size;
}

// The module would refuse these too, but the timer would sample nothing and say nothing.
static int settle_cpus(struct cpuset *cpus, struct error *error)
{
	struct cpuset present, online;
	bool any_online = false;

	if (!cpuset_count(cpus))
		return cpuset_read(cpus, CPUSET_PRESENT, error);
	if (cpuset_read(&present, CPUSET_PRESENT, error) ||
	    cpuset_read(&online, CPUSET_ONLINE, error))
		return -1;
	cpuset_for_each(cpu, cpus) {
		if (!cpuset_has(&present, cpu))
			return fail(error,
				    "this machine has no CPU %d; lscpu lists those that it has",
				    cpu);
		any_online |= cpuset_has(&online, cpu);
	}
	return any_online
		       ? 0
		       : fail(error,
			      "none of the CPUs asked for is online; lscpu lists those that are");
}

int sizing_choose(struct sizing *sizing, struct session_scope *scope, const struct plan *plan,
		  struct error *error)
{
	if (scope->pids.count > PMUSCOPE_MAX_PIDS)
		return fail(error,
			    "at most %d processes can be named; name their parent, or use -a",
			    PMUSCOPE_MAX_PIDS);
	if (settle_cpus(&scope->cpus, error))
		return -1;
	sizing->set_count = count_sets(plan);
	choose_tick(sizing, scope, plan);
	if (!scope->ring_bytes || !plan->samplers.count)
		scope->ring_bytes = choose_ring(plan, cpuset_count(&scope->cpus));
	return 0;
}
