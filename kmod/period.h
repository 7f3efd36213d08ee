/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses sampling periods: towards a frequency, and within the CPU's time budget. */
#ifndef PMUSCOPE_PERIOD_H
#define PMUSCOPE_PERIOD_H

#include "cpu.h"

/* The nearest period within the event's limits that falls in step with no short loop. */
u32 pmuscope_period_near(const struct pmuscope_event *event, u64 period);

static __always_inline u32 pmuscope_period_now(const struct pmuscope_cpu *cpu,
					       const struct pmuscope_counter *counter)
{
	u64 period = READ_ONCE(counter->period);

	if (unlikely(cpu->stretch))
		period = pmuscope_period_near(counter->event, period << cpu->stretch);
	return period & counter->event->period_mask;
}

/* At each tick, with the events and the active time since the last one. */
void pmuscope_period_steer(struct pmuscope_counter *counter, u64 events, u64 active);
/* At each sample, since a period that is far too short cannot wait for the tick. */
void pmuscope_period_check_burst(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
/* At the end of each NMI that began at this TSC value. */
void pmuscope_period_charge(struct pmuscope_cpu *cpu, u64 entry);

#endif
