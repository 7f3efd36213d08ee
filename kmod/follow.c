// SPDX-License-Identifier: GPL-2.0-only
/*
 * Followed processes are a bit each, by global ID, so a task switch costs one test. Every fork
 * sets or clears the child's bit, which also settles the reuse of IDs. A cgroup's tasks are known
 * by their ancestry, which is one comparison.
 */
#include "follow.h"

#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "cpu.h"
#include "tracepoint.h"

/* It outlives captures, so that stopping need not wait for probes still in flight. */
static unsigned long *followed;

/* With interrupts off, which keeps the task's cgroups alive. The idle task is in the root one. */
bool pmuscope_follow_covers(const struct pmuscope_config *config, struct task_struct *task)
{
	if (config->cgroup)
		return !is_idle_task(task) && task_under_cgroup_hierarchy(task, config->cgroup);
	return !config->pid_count || test_bit(task->tgid, followed);
}

static bool is_target(const struct pmuscope_config *config, struct task_struct *task)
{
	for (u32 i = 0; i < config->pid_count; i++) {
		if (config->pids[i] == task_tgid(task))
			return true;
	}
	return false;
}

/* Runs under the run queue's lock, with interrupts off. */
static void on_switch(void *data, bool preempted, struct task_struct *previous,
		      struct task_struct *next, unsigned int previous_state)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);

	if (cpu)
		pmuscope_cpu_switch(cpu, next, pmuscope_follow_covers(cpu->config, next));
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	if (child->tgid != parent->tgid)
		assign_bit(child->tgid, followed, test_bit(parent->tgid, followed));
}

/* The process may be on a CPU outside the capture, so this cannot go through a pmuscope_cpu. */
static const struct pmuscope_config __rcu *awaiting_exec;

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binary)
{
	const struct pmuscope_config *config;
	unsigned long flags;

	local_irq_save(flags);
	config = rcu_dereference_sched(awaiting_exec);
	if (config && is_target(config, task))
		set_bit(task->tgid, followed);
	/* Branches of the old program would be taken for the new one's. */
	on_switch(NULL, false, task, task, 0);
	local_irq_restore(flags);
}

static void reconsider_here(void *data)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);

	if (cpu && cpu->running != pmuscope_follow_covers(cpu->config, current))
		pmuscope_cpu_switch(cpu, current, !cpu->running);
}

static void reconsider(struct work_struct *work)
{
	on_each_cpu(reconsider_here, NULL, true);
}

static DECLARE_WORK(reconsidering, reconsider);

/* The task may be running, with no switch to come. Interrupts are off, so no IPI can go from here.
 */
static void on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		    bool with_threads)
{
	schedule_work(&reconsidering);
}

enum {
	SWITCH,
	EXEC,
	FORK,
	MOVE
};

static struct {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
} probes[] = {
	[SWITCH] = { "sched_switch", on_switch },
	[EXEC] = { "sched_process_exec", on_exec },
	[FORK] = { "sched_process_fork", on_fork },
#ifdef CONFIG_CGROUPS
	[MOVE] = { "cgroup_attach_task", on_move },
#endif
};

/* Each probe patches the kernel's text on every CPU, so attach only those that matter. */
static u32 probes_needed(const struct pmuscope_config *config)
{
	return BIT(SWITCH) | (config->pid_count || config->branches ? BIT(EXEC) : 0) |
	       (config->pid_count ? BIT(FORK) : 0) | (config->cgroup ? BIT(MOVE) : 0);
}

static void detach(u32 attached)
{
	for_each_bit(i, attached)
		tracepoint_probe_unregister(probes[i].tracepoint, probes[i].function, NULL);
}

static void mark_families(const struct pmuscope_config *config)
{
	struct task_struct *process, *ancestor;

	rcu_read_lock();
	for_each_process(process) {
		for (ancestor = process; ancestor->pid && !same_thread_group(ancestor, current);
		     ancestor = rcu_dereference(ancestor->real_parent)) {
			if (is_target(config, ancestor)) {
				set_bit(process->tgid, followed);
				break;
			}
		}
	}
	rcu_read_unlock();
}

int pmuscope_follow_start(const struct pmuscope_config *config)
{
	if (config->pid_count)
		bitmap_zero(followed, PID_MAX_LIMIT);
	for_each_bit(i, probes_needed(config)) {
		int error =
			tracepoint_probe_register(probes[i].tracepoint, probes[i].function, NULL);

		if (error) {
			detach(probes_needed(config) & (BIT(i) - 1));
			return error;
		}
	}
	if (config->on_exec)
		rcu_assign_pointer(awaiting_exec, config);
	else if (config->pid_count)
		mark_families(config);
	return 0;
}

void pmuscope_follow_stop(const struct pmuscope_config *config)
{
	detach(probes_needed(config));
	if (config->on_exec) {
		RCU_INIT_POINTER(awaiting_exec, NULL);
		/* Far quicker than a grace period, and on_exec() looks with interrupts off. */
		kick_all_cpus_sync();
	}
}

int pmuscope_follow_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i].tracepoint = pmuscope_tracepoint_find(probes[i].name);
		if (!probes[i].tracepoint) {
			pr_err("this kernel lacks the %s tracepoint\n", probes[i].name);
			return -ENOENT;
		}
	}
	followed = vzalloc(BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long));
	return followed ? 0 : -ENOMEM;
}

void pmuscope_follow_exit(void)
{
	tracepoint_synchronize_unregister();
	cancel_work_sync(&reconsidering);
	vfree(followed);
}
