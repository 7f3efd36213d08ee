/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes records to the ring, leaving out whatever the capture may not see. */
#ifndef PMUSCOPE_SAMPLE_H
#define PMUSCOPE_SAMPLE_H

#include "cpu.h"

struct pmuscope_sample {
	u64 ip;
	u64 time_ns;
	bool exact;
	struct pt_regs *regs; /* to unwind from, or NULL */
	pmuscope_branch_reader *branches;
	const void *branch_data;
	u64 outcome; /* PMUSCOPE_OUTCOME_*, or 0 */
	u64 target;
	u64 address;
	u64 latency; /* union perf_sample_weight */
	u64 source;  /* union perf_mem_data_src */
};

#define SOURCE_UNKNOWN                                                                             \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) | \
	 PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

static __always_inline bool pmuscope_is_kernel(u64 address)
{
	return (s64)address < 0;
}

static __always_inline bool pmuscope_sample_wanted(const struct pmuscope_event *event, u64 ip)
{
	return event->flags &
	       (pmuscope_is_kernel(ip) ? PMUSCOPE_COUNT_KERNEL : PMUSCOPE_COUNT_USER);
}

static __always_inline bool pmuscope_sample_is_plain(const struct pmuscope_cpu *cpu)
{
	return !(cpu->config->fields | cpu->config->branches);
}

/* For a sample whose address the event wants. It stands for counter->weight events. */
void pmuscope_sample_write(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
			   const struct pmuscope_sample *sample);
/* The same at less cost, for a plain sample that is taken now. */
void pmuscope_sample_write_plain(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
				 u64 ip, bool exact);
/* Samples wherever the NMI struck. */
void pmuscope_sample_interrupted(struct pmuscope_cpu *cpu, const struct pmuscope_counter *counter,
				 struct pt_regs *regs);
void pmuscope_sample_report_losses(struct pmuscope_cpu *cpu);
void pmuscope_sample_report_throttle(struct pmuscope_cpu *cpu, u32 type);

/* The flags of a perf_branch_entry. */
#define BRANCH_FLAGS(mispredicted) ((mispredicted) ? 1ULL : 2ULL)
#define BRANCH_CYCLES_SHIFT 4
#define BRANCH_TYPE_SHIFT 20

/*
 * Appends a branch unless that would show a kernel address to a capture that did not ask for
 * them: the hardware filters by the target's privilege alone.
 */
static __always_inline u64 *pmuscope_sample_branch(u32 branches, u64 *out, u64 from, u64 to,
						   u64 flags)
{
	if (pmuscope_is_kernel(from | to) && !(branches & PERF_SAMPLE_BRANCH_KERNEL))
		return out;
	out[0] = from;
	out[1] = to;
	out[2] = flags;
	return out + 3;
}

#endif
