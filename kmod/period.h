/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses sampling periods: towards a frequency, and within the CPU's time budget. */
#ifndef PMUSCOPE_PERIOD_H
#define PMUSCOPE_PERIOD_H

#include "cpu.h"

static __always_inline u32 pmuscope_period_now(const struct pmuscope_cpu *cpu,
					       const struct pmuscope_counter *counter)
{
	const struct pmuscope_event *event = counter->event;

	return min_t(u64, (u64)READ_ONCE(counter->period) << cpu->stretch, event->max_period) &
	       event->period_mask;
}

/* At each tick, with the events and the active time since the last one. */
void pmuscope_period_steer(struct pmuscope_counter *counter, u64 events, u64 active);
/* At each sample, since a period that is far too short cannot wait for the tick. */
void pmuscope_period_check_burst(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
/* At the end of each NMI that began at this TSC value. */
void pmuscope_period_charge(struct pmuscope_cpu *cpu, u64 entry);

#endif
