// SPDX-License-Identifier: GPL-2.0-only
/* One logical CPU: its core, its PMU's registers, and what a vendor's PMU must provide. */
#pragma once

#include "counters.h"
#include "lbr.h"
#include "parts.h"
#include "pipeline.h"

#define MAX_GENERAL 10

/* Selector bits that Intel and AMD share. */
#define SELECT_USER FLAG(16)
#define SELECT_KERNEL FLAG(17)
#define SELECT_INTERRUPT FLAG(20)
#define SELECT_ENABLE FLAG(22)

#define DEBUGCTL_FREEZE_LBR FLAG(11)
#define DEBUGCTL_FREEZE_COUNTERS FLAG(12)
#define STATUS_LBR_FROZEN FLAG(58)
#define STATUS_COUNTERS_FROZEN FLAG(59)

/* An interrupt on its way from the PMU to the APIC. */
struct skid {
	bool pending;
	bool held; /* has met a masked LVT entry */
	int instructions;
};

/* The instruction on which a counter overflowed. */
struct retired {
	const struct op *op;
	u64 ip;
	u64 next_ip;
	u64 slots;		     /* that it was charged */
	const struct branch *branch; /* or NULL */
};

struct intel_registers {
	u64 fixed_control;
	u64 misc_enable;
	u64 offcore[2];
	u64 frontend;
	u64 load_latency;
	u64 pebs_enable;
	u64 pebs_config;
	u64 ds_area;
};

struct ibs_registers {
	u64 fetch_control;
	u64 op_control;
	u64 op_sample[6]; /* the registers that follow op_control */
	u64 branch_target;
	unsigned int tag_delay;
	struct skid interrupt;
};

struct cpu {
	struct pipeline core;
	struct counters counters;
	struct lbr lbr;
	const struct design *design;
	unsigned int index;
	u64 random;

	u64 select[MAX_GENERAL];
	u64 global_control;
	u64 status;
	u64 debugctl;
	struct skid pmi;
	struct intel_registers intel;
	struct ibs_registers ibs;
	u32 extended_lvt[4];

	bool interrupted; /* and the handler has not started */
	bool echo;	  /* a second NMI follows as soon as it has */
	u64 interrupted_ip;
};

struct vendor {
	void (*reset)(struct cpu *cpu);
	enum msr_result (*access)(struct cpu *cpu, struct msr *msr);
	bool (*rdpmc)(struct cpu *cpu, u32 index, u64 *value);
	/* Derives what counts and records from the registers. */
	void (*apply)(struct cpu *cpu);
	/* cause is NULL if the counters are not watched. */
	void (*overflow)(struct cpu *cpu, u32 counters, const struct retired *cause);
	/* The PMI has reached the APIC. Says whether delivery masks the LVT entry. */
	bool (*interrupted)(struct cpu *cpu);
};

extern const struct vendor intel_vendor, amd_vendor;

u32 cpu_random(struct cpu *cpu, u32 limit);
/* Starts an interrupt on its way, unless it already is. */
void cpu_raise(struct cpu *cpu, struct skid *interrupt);
/* Empties the counters' sets, and adds a counter to them by a selector's privilege bits. */
void cpu_stop_counters(struct cpu *cpu);
void cpu_run_counter(struct cpu *cpu, unsigned int index, u64 selector);
