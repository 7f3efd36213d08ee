// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf reserves every general counter for as long as it has any hardware event, and fails to create
 * one while somebody else holds a reservation. The NMI watchdog is such an event.
 */
#include "claim.h"

#include <asm/nmi.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/perf_event.h>

#include "placeholder.h"
#include "pmu.h"

static struct file *watchdog;
static bool watchdog_paused;
static u32 reserved_counters, reserved_selectors;

/*
 * Only its sysctl pauses the watchdog. A private mount reaches that whatever the caller's
 * namespace, and the loader's credentials stay with the file for callers that lack them.
 */
int pmuscope_claim_init(void)
{
	struct file_system_type *proc = get_fs_type("proc");
	struct vfsmount *mount;
	struct file *file;

	if (!proc)
		return 0;
	mount = vfs_kern_mount(proc, SB_KERNMOUNT, proc->name, NULL);
	module_put(proc->owner);
	if (IS_ERR(mount))
		return PTR_ERR(mount);
	file = file_open_root_mnt(mount, "sys/kernel/nmi_watchdog", O_RDWR, 0);
	mntput(mount);
	if (!IS_ERR(file))
		watchdog = file;
	/* It is absent or read-only where there is no watchdog. */
	return file == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

void pmuscope_claim_exit(void)
{
	if (watchdog)
		fput(watchdog);
}

/* Returns whether that changed it. */
static bool switch_watchdog(bool on)
{
	const struct cred *caller = override_creds(watchdog->f_cred);
	loff_t read_at = 0, write_at = 0;
	char state[4] = "";
	bool changed;

	changed = kernel_read(watchdog, state, sizeof(state), &read_at) > 0 &&
		  (state[0] == '1') != on &&
		  kernel_write(watchdog, on ? "1" : "0", 1, &write_at) > 0;
	revert_creds(caller);
	return changed;
}

static bool reserve(void)
{
	u32 slots = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		slots |= per_cpu(pmuscope_pmu_caps.slots, cpu);
	for_each_bit(i, slots & GENERAL_SLOTS) {
		u32 step = i * pmuscope_pmu->reserve_step;

		if (!reserve_perfctr_nmi(pmuscope_pmu->reserve_count + step))
			return false;
		reserved_counters |= BIT(i);
		if (!reserve_evntsel_nmi(pmuscope_pmu->reserve_select + step))
			return false;
		reserved_selectors |= BIT(i);
	}
	return true;
}

/* A reservation can succeed and exclude nobody, so see whether perf can still get a counter. */
static int try_perf(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	perf_event_release_kernel(event);
	return 0;
}

static int shut_out_perf(const struct cpumask *cpus, struct netlink_ext_ack *ack)
{
	int answer;

	if (!reserve())
		return pmuscope_refuse(
			ack, EBUSY,
			"perf, a virtual machine or another program that uses perf events holds the PMU; stop it first");
	answer = try_perf();
	/* The other two mean that perf has no driver for this PMU. */
	if (answer == -EBUSY || answer == -ENOENT || answer == -ENODEV)
		return 0;
	if (answer)
		return pmuscope_refuse(ack, -answer, "cannot tell whether perf is shut out");
	if (raw_cpu_read(pmuscope_pmu_caps.shared))
		return pmuscope_placeholder_take(cpus, ack);
	return pmuscope_refuse(
		ack, EOPNOTSUPP,
		"this kernel lets perf use this CPU's counters even while they are reserved, so no count could be trusted");
}

int pmuscope_claim_take(const struct cpumask *cpus, struct netlink_ext_ack *ack)
{
	int error;

	watchdog_paused = watchdog && switch_watchdog(false);
	error = shut_out_perf(cpus, ack);
	if (error)
		pmuscope_claim_release();
	return error;
}

void pmuscope_claim_release(void)
{
	pmuscope_placeholder_release();
	for_each_bit(i, reserved_counters)
		release_perfctr_nmi(pmuscope_pmu->reserve_count + i * pmuscope_pmu->reserve_step);
	for_each_bit(i, reserved_selectors)
		release_evntsel_nmi(pmuscope_pmu->reserve_select + i * pmuscope_pmu->reserve_step);
	reserved_counters = reserved_selectors = 0;
	/* Last, or it would fail to get its counter and yet read as on. */
	if (watchdog_paused && !switch_watchdog(true)) {
		/* Someone turned it on meanwhile, when it could not have its counter. */
		switch_watchdog(false);
		switch_watchdog(true);
	}
	watchdog_paused = false;
}
