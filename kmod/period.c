// SPDX-License-Identifier: GPL-2.0-only
/*
 * Throttling stretches periods instead of stopping counters. Each sample carries its period, so a
 * throttled profile is coarser but has no gaps.
 */
#include "period.h"

#include <asm/apic.h>
#include <asm/tsc.h>
#include <linux/math64.h>

#include "sample.h"

#define BURST_SAMPLES 16
#define MAX_STRETCH 24
#define THOUSANDTHS 1000
/* How far the handler may run ahead of its budget, and how long calm must last to ease off. */
#define DEBT_LIMIT_MS 8
#define CALM_MS 100

/* With a factor in common, a period would land on the same few events of a loop for ever. */
u32 pmuscope_period_near(const struct pmuscope_event *event, u64 period)
{
	u32 near = clamp_t(u64, period, event->min_period, event->max_period) | 1;

	while (!(near % 3 && near % 5 && near % 7 && near % 11 && near % 13))
		near += 2;
	return min(near, event->max_period);
}

static void set_period(struct pmuscope_counter *counter, u64 period)
{
	WRITE_ONCE(counter->period, pmuscope_period_near(counter->event, period));
}

/* Going by active time keeps idle CPUs quiet, and their samples as heavy as a busy CPU's. */
void pmuscope_period_steer(struct pmuscope_counter *counter, u64 events, u64 active)
{
	u64 gap = tsc_khz * 1000ULL / counter->event->frequency;

	counter->recent_events += events;
	counter->recent_active += active;
	if (counter->recent_active < max_t(u64, tsc_khz, 4 * gap))
		return;
	/* An event that has paused says little about its rate: come down by a bounded step. */
	set_period(counter,
		   max_t(u64, counter->period / 4,
			 mul_u64_u64_div_u64(counter->recent_events, gap, counter->recent_active)));
	counter->recent_events = counter->recent_active = 0;
}

void pmuscope_period_check_burst(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	u64 now, due, took;

	if (likely(++counter->burst < BURST_SAMPLES))
		return;
	now = rdtsc();
	due = BURST_SAMPLES * 1000ULL * tsc_khz / counter->event->frequency;
	took = now - counter->burst_start;
	if (took < due / 4)
		set_period(counter, counter->period * 4ULL);
	counter->burst = 0;
	counter->burst_start = now;
}

static noinline void throttle(struct pmuscope_cpu *cpu, u64 now)
{
	/* Most of the debt stands, so the next doubling comes soon if this one is not enough. */
	cpu->budget = (struct pmuscope_budget){ .debt = cpu->budget.debt / 4 * 3,
						.last_exit = now,
						.window_start = now };
	if (cpu->stretch == MAX_STRETCH) {
		/* No period helps, so the hardware is at fault. Counts go on; samples cannot. */
		pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_STORM);
		apic->write(APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
		return;
	}
	pmuscope_ring_tally(cpu->ring, throttles, 1);
	if (!cpu->stretch++)
		pmuscope_sample_report_throttle(cpu, PERF_RECORD_THROTTLE);
}

static noinline void ease_off(struct pmuscope_cpu *cpu, u64 now, u64 cost)
{
	struct pmuscope_budget *budget = &cpu->budget;
	u64 elapsed = now - budget->window_start;

	budget->window_cost += cost;
	if (elapsed < (u64)CALM_MS * tsc_khz)
		return;
	/* Halving the period doubles the cost, which must still leave a margin. */
	if (budget->window_cost * 3 < elapsed * cpu->config->budget && !--cpu->stretch)
		pmuscope_sample_report_throttle(cpu, PERF_RECORD_UNTHROTTLE);
	budget->window_start = now;
	budget->window_cost = 0;
}

void pmuscope_period_charge(struct pmuscope_cpu *cpu, u64 entry)
{
	struct pmuscope_budget *budget = &cpu->budget;
	u64 now = rdtsc(), spent = now - entry;
	u64 earned = (now - budget->last_exit) * cpu->config->budget;
	/*
	 * Entering and leaving an NMI cost about as much again as the handler. The cap keeps an
	 * SMI or a preempted virtual CPU from passing for our own doing.
	 */
	u64 cost = 2 * THOUSANDTHS * min_t(u64, spent, tsc_khz / 4);

	pmuscope_ring_tally(cpu->ring, cost, 2 * spent);
	budget->last_exit = now;
	budget->debt = budget->debt + cost > earned ? budget->debt + cost - earned : 0;
	if (unlikely(budget->debt > (u64)DEBT_LIMIT_MS * THOUSANDTHS * tsc_khz))
		throttle(cpu, now);
	else if (unlikely(cpu->stretch))
		ease_off(cpu, now, cost);
}
