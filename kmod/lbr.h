/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps branch records with their task, whichever vendor's they are. */
#ifndef PMUSCOPE_LBR_H
#define PMUSCOPE_LBR_H

#include "cpu.h"

/* Where the call stacks of tasks that are off the CPU wait, shared by all CPUs. kvfree() it. */
struct pmuscope_lbr_stacks *pmuscope_lbr_stacks_create(void);
void pmuscope_lbr_enter(struct pmuscope_cpu *cpu);
void pmuscope_lbr_leave(struct pmuscope_cpu *cpu);
/* Either task is NULL if it is not followed. After an exec they are the same. */
void pmuscope_lbr_switch(struct pmuscope_cpu *cpu, struct task_struct *previous,
			 struct task_struct *next);

#endif
