// SPDX-License-Identifier: GPL-2.0-only
/*
 * Branch records name no task, so a switch hides them. A call stack must instead come back with
 * its task. Tasks share the places where stacks wait: one that loses its place comes back with an
 * empty stack, which cuts its call chains short but never makes them wrong.
 */
#include "lbr.h"

#include <linux/sched.h>
#include <linux/slab.h>

#include "msr.h"

#define PLACES 1024
#define DEBUGCTL_BITS (DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBR)

struct pmuscope_lbr_stacks {
	struct place {
		unsigned long busy;
		u64 start_time; /* with the PID, names a task */
		pid_t pid;
		u32 count;
		unsigned long
			switches; /* differs if the task has since run on a CPU that we skip */
		u64 entries[3 * MAX_BRANCH_DEPTH];
	} places[PLACES];
};

struct pmuscope_lbr_stacks *pmuscope_lbr_stacks_create(void)
{
	return kvzalloc(sizeof(struct pmuscope_lbr_stacks), GFP_KERNEL_ACCOUNT);
}

void pmuscope_lbr_enter(struct pmuscope_cpu *cpu)
{
	cpu->debugctl = msr_read(DEBUGCTL);
	cpu->caps.lbr->enter(cpu);
}

void pmuscope_lbr_leave(struct pmuscope_cpu *cpu)
{
	msr_change(DEBUGCTL, DEBUGCTL_BITS, cpu->debugctl & DEBUGCTL_BITS);
}

/* Never waits: the scheduler's lock is held. */
static struct place *occupy(struct pmuscope_cpu *cpu, const struct task_struct *task)
{
	struct place *place = &cpu->stacks->places[task->pid % PLACES];

	return task->mm && !test_and_set_bit_lock(0, &place->busy) ? place : NULL;
}

static void save(struct pmuscope_cpu *cpu, const struct task_struct *task)
{
	struct place *place = occupy(cpu, task);

	if (!place)
		return;
	place->pid = task->pid;
	place->start_time = task->start_time;
	place->switches = task->nvcsw + task->nivcsw;
	place->count = (cpu->caps.lbr->read(cpu, NULL, place->entries) - place->entries) / 3;
	clear_bit_unlock(0, &place->busy);
}

static void restore(struct pmuscope_cpu *cpu, const struct task_struct *task)
{
	struct place *place = occupy(cpu, task);
	bool own = place && place->pid == task->pid && place->start_time == task->start_time &&
		   place->switches == task->nvcsw + task->nivcsw;

	cpu->caps.lbr->restore(cpu, own ? place->entries : NULL,
			       own ? min(place->count, cpu->caps.branch_depth) : 0);
	if (own)
		place->pid = 0;
	if (place)
		clear_bit_unlock(0, &place->busy);
}

void pmuscope_lbr_switch(struct pmuscope_cpu *cpu, struct task_struct *previous,
			 struct task_struct *next)
{
	if (cpu->stacks && previous && previous != next)
		save(cpu, previous);
	if (cpu->stacks && next)
		restore(cpu, next);
	else if (next)
		cpu->caps.lbr->forget(cpu);
}
