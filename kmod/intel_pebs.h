/* SPDX-License-Identifier: GPL-2.0-only */
/* Precise samples that the CPU writes to memory by itself, formats 2 to 6. */
#ifndef PMUSCOPE_INTEL_PEBS_H
#define PMUSCOPE_INTEL_PEBS_H

#include "cpu.h"

#define PEBS_LOAD_LATENCY 0x3f6

/* Set if guests may run unannounced. What is withheld then stays so. */
extern bool pmuscope_pebs_forbidden;

void pmuscope_pebs_probe(struct pmuscope_caps *caps, u64 capabilities);
int pmuscope_pebs_create(struct pmuscope_cpu *cpu);
void pmuscope_pebs_destroy(struct pmuscope_cpu *cpu);

/* The rest run on the CPU itself, and all but the last two need its counters at rest. */
void pmuscope_pebs_enter(struct pmuscope_cpu *cpu);
void pmuscope_pebs_leave(struct pmuscope_cpu *cpu);
void pmuscope_pebs_select(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
void pmuscope_pebs_deselect(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
/* Turns the records into samples of cpu->task. Outside an NMI `regs` is NULL. */
void pmuscope_pebs_drain(struct pmuscope_cpu *cpu, struct pt_regs *regs);
void pmuscope_pebs_update_periods(struct pmuscope_cpu *cpu);
/* Before another task runs: may leave the counters paused. */
void pmuscope_pebs_switch(struct pmuscope_cpu *cpu);
/* Before a guest runs: no record is written from now until the next task switch. */
void pmuscope_pebs_withhold(struct pmuscope_cpu *cpu);

#endif
