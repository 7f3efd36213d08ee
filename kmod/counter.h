/* SPDX-License-Identifier: GPL-2.0-only */
/* The arithmetic of one counter: its count across reloads, and its turns on the hardware. */
#ifndef PMUSCOPE_COUNTER_H
#define PMUSCOPE_COUNTER_H

#include "cpu.h"
#include "msr.h"

void pmuscope_counter_init(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
			   const struct pmuscope_event *event);
/* Events since the last call. */
u64 pmuscope_counter_take(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
/* Both need the counters paused, and `remove` needs the count taken. */
void pmuscope_counter_place(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
void pmuscope_counter_remove(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
/* The slots of samplers that will not interrupt in time unless they are placed afresh. */
u32 pmuscope_counter_stale(struct pmuscope_cpu *cpu);
/* From the NMI: samples and reloads the counter if it has overflowed, and says whether. */
bool pmuscope_counter_overflow(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
			       struct pt_regs *regs);

/* Without global registers: starts or stops each general counter, and looks at each sampler. */
void pmuscope_counter_gate(struct pmuscope_cpu *cpu, bool open);
int pmuscope_counter_poll(struct pmuscope_cpu *cpu, struct pt_regs *regs);

/* A sampler counts up to zero, so its top bit is set until it overflows. */
static inline bool pmuscope_counter_past_zero(const struct pmuscope_event *event, u64 value)
{
	return (value & event->width) <= event->width / 2;
}

#endif
