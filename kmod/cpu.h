/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's part of a capture. Only that CPU touches it: from the NMI, or with interrupts off.
 *
 * Those two contexts keep apart without a lock. While `running` is set only the NMI writes to the
 * ring; while it is clear a late NMI merely reloads its counter, and the ring is the other's.
 * The NMI leaves alone any counter that is not in `armed`.
 */
#ifndef PMUSCOPE_CPU_H
#define PMUSCOPE_CPU_H

#include "pmu.h"
#include "ring.h"

/* Room for every counter and selector, and the registers around them. */
#define MAX_BORROWED (2 * PMUSCOPE_SLOTS + 16)

struct pmuscope_counter {
	const struct pmuscope_event *event;
	/* Events so far are `offset` plus the register, modulo its width; `seen` were published. */
	u64 offset;
	u64 seen;
	u32 period; /* before throttling */
	u32 left;   /* to the next overflow, while off the hardware */
	u64 weight; /* events that the next sample stands for */
	u32 reload; /* the period that PEBS restarts with by itself */
	/* For steering towards a frequency. */
	u32 burst;
	u64 burst_start;
	u64 recent_events;
	u64 recent_active;
	bool overdue; /* past its overflow at the last tick, and not serviced since */
};

struct pmuscope_cpu {
	const struct pmuscope_config *config;
	const struct pmuscope_plan *plan; /* NULL while stopped */
	struct pmuscope_ring *ring;
	/* The task that is running, or that the scheduler is about to run. */
	struct task_struct *task;
	bool running;
	u32 number;
	u32 nmis;    /* changes whenever the NMI may have changed a counter */
	u32 stretch; /* periods are shifted left by this much */
	u32 state;
	u32 set;
	u64 enabled;  /* global control bits of the current set */
	u64 armed;    /* those among them that interrupt */
	u64 precise;  /* those among them that write PEBS records */
	u64 withheld; /* kept off for now: a guest may run */
	u64 fixed_control;
	u64 ibs_control;
	u64 ibs_found;
	bool ibs_lost; /* to another user */
	u32 random;
	struct pmuscope_lbr_stacks *stacks; /* only in call-stack mode */
	struct pmuscope_pebs *pebs;
	struct pmuscope_counter *slots[PMUSCOPE_SLOTS]; /* of the current set */
	struct pmuscope_caps caps;

	struct pmuscope_budget {
		u64 debt;
		u64 last_exit;
		u64 window_start;
		u64 window_cost;
	} budget;

	struct hrtimer timer;
	u64 epoch_ns; /* ticks fall on multiples of their length from here, on every CPU */
	u32 sequence;
	u64 active;	  /* not yet published */
	u64 active_since; /* TSC or MPERF */
	u64 aperf_since;

	u32 lvtpc;
	u64 debugctl;
	u32 borrowed_count;
	struct {
		u32 msr;
		u64 value;
	} borrowed[MAX_BORROWED];

	struct pmuscope_uncore_duty *uncore;
	struct pmuscope_counter counters[]; /* as plan->events */
};

/* Set while this CPU takes part in a capture. */
DECLARE_PER_CPU(struct pmuscope_cpu *, pmuscope_cpu_current);

struct pmuscope_cpu *pmuscope_cpu_create(int number, const struct pmuscope_config *config);
void pmuscope_cpu_destroy(struct pmuscope_cpu *cpu);

/* The rest run on the CPU itself, with interrupts off. */
void pmuscope_cpu_start(struct pmuscope_cpu *cpu, bool followed);
void pmuscope_cpu_stop(struct pmuscope_cpu *cpu);
/* `next` is about to run, or has just become another program. */
void pmuscope_cpu_switch(struct pmuscope_cpu *cpu, struct task_struct *next, bool followed);
/* Pause returns whether the counters ran, which is what resume takes. */
bool pmuscope_cpu_pause(struct pmuscope_cpu *cpu);
void pmuscope_cpu_resume(struct pmuscope_cpu *cpu, bool running);
/* Makes sure that the next tick comes. */
void pmuscope_cpu_wake(struct pmuscope_cpu *cpu);
/* Notes a register's value, to be put back when the capture leaves the CPU. */
void pmuscope_cpu_borrow(struct pmuscope_cpu *cpu, u32 msr);

/* Sets bits that both contexts may set, in one instruction. */
static inline void pmuscope_cpu_flag(struct pmuscope_cpu *cpu, u32 state)
{
	asm volatile("orl %1, %0" : "+m"(cpu->state) : "ir"(state));
}

#endif
