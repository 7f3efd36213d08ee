/* SPDX-License-Identifier: GPL-2.0-only */
/* What each CPU's PMU offers, and the operations behind which Intel and AMD differ. */
#ifndef PMUSCOPE_PMU_H
#define PMUSCOPE_PMU_H

#include <linux/percpu.h>

#include "config.h"

/* Event selector bits that both vendors share. */
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)
#define SELECT_EVENT_BITS 0xff84ffffULL /* event, umask, edge, invert, cmask */

#define GENERAL_SLOTS GENMASK(PMUSCOPE_SLOT_FIXED - 1, 0)
#define MAX_BRANCH_DEPTH 32
#define STATUS_LBR_FROZEN BIT_ULL(58)

/* NOLINTBEGIN(bugprone-macro-parentheses): `bit` is a declarator */
#define for_each_bit(bit, mask)                                                             \
	for (u64 bit##_left = (mask), bit; bit##_left && (bit = __ffs64(bit##_left), true); \
	     bit##_left &= bit##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The global registers have general counters from bit 0 and fixed ones from bit 32. */
#define FIRST_FIXED_BIT 32

static inline u32 pmuscope_pmu_slot(u32 bit)
{
	return bit < FIRST_FIXED_BIT ? bit : bit - FIRST_FIXED_BIT + PMUSCOPE_SLOT_FIXED;
}

struct pmuscope_counter;
struct pmuscope_cpu;
struct pt_regs;

/* Writes the newest branch first and returns the end. Runs in the NMI. */
typedef u64 *pmuscope_branch_reader(struct pmuscope_cpu *cpu, const void *data, u64 *out);

struct pmuscope_lbr {
	bool (*works)(void);
	void (*enter)(struct pmuscope_cpu *cpu);
	/* Hides everything recorded so far: it belongs to another task. */
	void (*forget)(struct pmuscope_cpu *cpu);
	/* Replaces the call stack with one that `read` gave. */
	void (*restore)(struct pmuscope_cpu *cpu, const u64 *entries, u32 count);
	pmuscope_branch_reader *read;
};

struct pmuscope_caps {
	u32 kind;
	u32 slots;
	u32 precise;
	u32 features;
	u32 branch_depth;
	u32 package; /* CPUs with the same value share uncore units, as for `cache_domain` */
	u32 cache_domain;
	const struct pmuscope_lbr *lbr;
	u8 version; /* Intel's perfmon version; on AMD 2 with PerfMonV2, else 1 */
	u8 width;
	u8 fixed_width;
	u8 lbr_format;
	u8 pebs_format;
	bool full_width_writes;
	bool efficiency_core;
	bool shared;	 /* perf may keep the global registers: see placeholder.c */
	u64 config_bits; /* that an event may set in a general counter's selector */
};

/* All but `encode` run on the CPU concerned, with interrupts off. */
struct pmuscope_pmu {
	/* The addresses under which perf reserves counter 0, and the step to the next. */
	u32 reserve_select, reserve_count, reserve_step;

	/* Disturbs nothing, since perf may own the hardware. Returns why there is no PMU, or NULL.
	 */
	const char *(*probe)(struct pmuscope_caps *caps);
	int (*encode)(const struct pmuscope_caps *caps, struct pmuscope_event *event,
		      struct netlink_ext_ack *ack);
	/* With perf shut out: whether anything else still runs a counter that the plan needs. */
	bool (*in_use)(const struct pmuscope_caps *caps, const struct pmuscope_plan *plan);

	void (*enter)(struct pmuscope_cpu *cpu);
	void (*leave)(struct pmuscope_cpu *cpu);
	/* These two are called only while paused. */
	void (*select)(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
	void (*deselect)(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter);
	void (*run)(struct pmuscope_cpu *cpu);
	void (*pause)(struct pmuscope_cpu *cpu);
	/* Optional. At each tick, after the plain counters have been added to `counts`. */
	void (*collect)(struct pmuscope_cpu *cpu, struct pmuscope_set_counts *counts);
	/* Returns the number of sources serviced. */
	int (*interrupt)(struct pmuscope_cpu *cpu, struct pt_regs *regs);
};

extern const struct pmuscope_pmu pmuscope_intel, pmuscope_amd;

/* Both are set at load. With no usable PMU the first is NULL and the second says why. */
extern const struct pmuscope_pmu *pmuscope_pmu;
extern const char *pmuscope_pmu_unusable;
DECLARE_PER_CPU(struct pmuscope_caps, pmuscope_pmu_caps);

int pmuscope_pmu_init(void);
/* Describes the calling CPU, as it comes online. */
void pmuscope_pmu_probe(void);
/* The capabilities of some online CPU of this kind, or NULL. */
const struct pmuscope_caps *pmuscope_pmu_caps_of(u32 kind);
/* With perf shut out: tries out the calling CPU's registers for the plan. */
int pmuscope_pmu_verify(const struct pmuscope_plan *plan, struct netlink_ext_ack *ack);
/* The selector of an event on a general counter. */
u64 pmuscope_pmu_selector(const struct pmuscope_event *event);
/* The kinds of branch asked for, in the bit order of LBR_SELECT, which AMD shares. */
u64 pmuscope_pmu_branch_filter(u32 branches);

#define BRANCH_KERNEL BIT(0)
#define BRANCH_USER BIT(1)
#define BRANCH_CONDITIONAL BIT(2)
#define BRANCH_DIRECT_CALL BIT(3)
#define BRANCH_INDIRECT_CALL BIT(4)
#define BRANCH_RETURN BIT(5)
#define BRANCH_INDIRECT_JUMP BIT(6)
#define BRANCH_DIRECT_JUMP BIT(7)
#define BRANCH_FAR BIT(8)
#define BRANCH_ALL GENMASK(8, 0)

#endif
