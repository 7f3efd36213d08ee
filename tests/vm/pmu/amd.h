// SPDX-License-Identifier: GPL-2.0-only
/* What AMD's counters and IBS share. */
#pragma once

#include "cpu.h"

/* IBS counts its period in this place among the CPU's counters. */
#define IBS_COUNTER MAX_GENERAL
/* The extended LVT entry that firmware has given to IBS. */
#define IBS_LVT 0

enum msr_result ibs_access(struct cpu *cpu, struct msr *msr);
void ibs_apply(struct cpu *cpu);
void ibs_sample(struct cpu *cpu, const struct retired *cause);
