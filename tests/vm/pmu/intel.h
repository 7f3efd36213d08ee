// SPDX-License-Identifier: GPL-2.0-only
/* What Intel's counters and PEBS share. */
#pragma once

#include "cpu.h"

/* Places among the CPU's counters. Each byte of PERF_METRICS has a hidden one. */
#define FIXED_COUNTER MAX_GENERAL
#define SLOTS_COUNTER (FIXED_COUNTER + 3)
#define METRIC_COUNTER (FIXED_COUNTER + 4)

#define STATUS_PEBS FLAG(62)

/* A set of counters in the layout of the global registers. */
static inline u64 global_bits(u32 counters)
{
	return BITS_OF(counters, 0, MAX_GENERAL) | BITS_OF(counters, FIXED_COUNTER, 4) << 32;
}

enum msr_result pebs_access(struct cpu *cpu, struct msr *msr);
/* Whether this counter's overflow now writes a record. */
bool pebs_armed(const struct cpu *cpu, unsigned int counter);
/* Writes a record for these counters and reloads them, unless the buffer is full. */
bool pebs_record(struct cpu *cpu, u32 counters, const struct retired *cause);
