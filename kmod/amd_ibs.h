/* SPDX-License-Identifier: GPL-2.0-only */
/* Instruction-based sampling of ops: AMD's precise samples, in PMUSCOPE_SLOT_IBS. */
#ifndef PMUSCOPE_AMD_IBS_H
#define PMUSCOPE_AMD_IBS_H

#include "cpu.h"

void pmuscope_ibs_probe(struct pmuscope_caps *caps);
int pmuscope_ibs_encode(struct pmuscope_event *event, struct netlink_ext_ack *ack);
bool pmuscope_ibs_in_use(void);
void pmuscope_ibs_enter(struct pmuscope_cpu *cpu);
void pmuscope_ibs_leave(struct pmuscope_cpu *cpu);
void pmuscope_ibs_select(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
void pmuscope_ibs_run(struct pmuscope_cpu *cpu);
void pmuscope_ibs_pause(struct pmuscope_cpu *cpu);
/* Returns whether there was a sample. */
int pmuscope_ibs_interrupt(struct pmuscope_cpu *cpu, struct pt_regs *regs);

#endif
