// SPDX-License-Identifier: GPL-2.0-only
/*
 * From Intel's perfmon version 6, perf reserves addresses that the kernel does not track. There a
 * pinned, exclusive perf event that counts in no mode keeps all others waiting. It sits on fixed
 * counter 2, and perf goes on writing the global control register and clearing the status.
 */
#include "placeholder.h"

#include <linux/cpu.h>
#include <linux/perf_event.h>

static const struct cpumask *covered;
static DEFINE_PER_CPU(struct perf_event *, events);

static void drop(int cpu)
{
	if (per_cpu(events, cpu))
		perf_event_release_kernel(per_cpu(events, cpu));
	per_cpu(events, cpu) = NULL;
}

void pmuscope_placeholder_renew(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_REF_CPU_CYCLES,
		.pinned = 1,
		.exclusive = 1,
		.exclude_user = 1,
		.exclude_kernel = 1,
	};
	struct perf_event *event;

	if (!covered || !cpumask_test_cpu(cpu, covered))
		return;
	drop(cpu);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return;
	per_cpu(events, cpu) = event;
	if (event->state != PERF_EVENT_STATE_ACTIVE)
		drop(cpu);
}

bool pmuscope_placeholder_missing(void)
{
	return covered && !this_cpu_read(events);
}

int pmuscope_placeholder_take(const struct cpumask *cpus, struct netlink_ext_ack *ack)
{
	int cpu, error = 0;

	cpus_read_lock();
	covered = cpus;
	for_each_cpu_and(cpu, cpus, cpu_online_mask)
	{
		pmuscope_placeholder_renew(cpu);
		if (!per_cpu(events, cpu))
			error = pmuscope_refuse(
				ack, EBUSY,
				"a pinned perf event holds the counters of CPU %d; stop its program first",
				cpu);
	}
	cpus_read_unlock();
	return error;
}

void pmuscope_placeholder_release(void)
{
	int cpu;

	cpus_read_lock();
	covered = NULL;
	for_each_possible_cpu(cpu)
		drop(cpu);
	cpus_read_unlock();
}
