// SPDX-License-Identifier: GPL-2.0-only
/* Lock order: `lock`, then CPU hotplug. The hotplug callbacks need only the second. */
#include "capture.h"

#include <linux/cpu.h>
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "claim.h"
#include "cpu.h"
#include "device.h"
#include "follow.h"
#include "intel_guest.h"
#include "lbr.h"
#include "placeholder.h"
#include "uncore.h"

struct capture {
	struct pmuscope_config config;
	struct pmuscope_owner owner;
	struct pid *process;
	struct file *device; /* keeps the rings, and the module */
	struct pmuscope_lbr_stacks *stacks;
	bool claimed;
	bool started;
	struct pmuscope_cpu *cpus[];
};

static DEFINE_MUTEX(lock);
static struct capture *opened;
/* What an online CPU should be running. It changes only with hotplug locked. */
static struct capture *live;
static bool suspended;
static int hotplug_state;

static struct pmuscope_cpu *own_part(struct capture *capture)
{
	return capture->cpus[smp_processor_id()];
}

static void start_here(void *data)
{
	struct capture *capture = data;

	if (own_part(capture) && !pmuscope_placeholder_missing())
		pmuscope_cpu_start(own_part(capture),
				   pmuscope_follow_covers(&capture->config, current));
}

static void stop_here(void *data)
{
	if (own_part(data))
		pmuscope_cpu_stop(own_part(data));
}

/* Brings every CPU in line with what is opened, started and suspended. */
static void settle(void)
{
	struct capture *wanted = opened && opened->started && !suspended ? opened : NULL;

	cpus_read_lock();
	if (live && !wanted)
		on_each_cpu_mask(live->config.cpus, stop_here, live, true);
	if (wanted && !live) {
		on_each_cpu_mask(wanted->config.cpus, start_here, wanted, true);
		pmuscope_uncore_assign(&wanted->config, wanted->cpus);
	}
	live = wanted;
	cpus_read_unlock();
}

static int hotplug(unsigned int cpu, smp_call_func_t change)
{
	if (live) {
		smp_call_function_single(cpu, change, live, true);
		pmuscope_uncore_assign(&live->config, live->cpus);
	}
	return 0;
}

static void announce_arrival(void)
{
	int cpu;

	if (!live)
		return;
	for_each_cpu(cpu, live->config.cpus)
		pmuscope_ring_note_arrival(live->cpus[cpu]->ring);
}

static int cpu_arrives(unsigned int cpu)
{
	local_irq_disable();
	pmuscope_pmu_probe();
	local_irq_enable();
	pmuscope_placeholder_renew(cpu);
	announce_arrival();
	return hotplug(cpu, start_here);
}

static int cpu_leaves(unsigned int cpu)
{
	return hotplug(cpu, stop_here);
}

/* Sleep wipes the registers, and on resume the kernel points the PEBS area at nothing. */
static int power_changes(struct notifier_block *block, unsigned long event, void *data)
{
	mutex_lock(&lock);
	suspended = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		    event == PM_RESTORE_PREPARE;
	settle();
	announce_arrival();
	mutex_unlock(&lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changes };

struct verdict {
	const struct pmuscope_config *config;
	struct netlink_ext_ack *ack;
	atomic_t error;
};

static void verify_here(void *data)
{
	struct verdict *verdict = data;
	const struct pmuscope_plan *plan =
		pmuscope_config_plan(verdict->config, this_cpu_read(pmuscope_pmu_caps.kind));
	struct netlink_ext_ack ack = {};
	int error = plan ? pmuscope_pmu_verify(plan, &ack) : 0;

	error = error ?: pmuscope_uncore_verify(verdict->config, &ack);
	if (error && !atomic_cmpxchg(&verdict->error, 0, error))
		verdict->ack->_msg = ack._msg;
}

static int verify(const struct pmuscope_config *config, struct netlink_ext_ack *ack)
{
	struct verdict verdict = { .config = config, .ack = ack };

	on_each_cpu_mask(config->cpus, verify_here, &verdict, true);
	return atomic_read(&verdict.error);
}

static int allocate(struct capture *capture)
{
	int cpu, error;

	if (capture->config.branches & PERF_SAMPLE_BRANCH_CALL_STACK) {
		capture->stacks = pmuscope_lbr_stacks_create();
		if (!capture->stacks)
			return -ENOMEM;
	}
	for_each_cpu(cpu, capture->config.cpus) {
		capture->cpus[cpu] = pmuscope_cpu_create(cpu, &capture->config);
		if (!capture->cpus[cpu])
			return -ENOMEM;
		capture->cpus[cpu]->stacks = capture->stacks;
	}
	error = pmuscope_device_fill(capture->device, &capture->config);
	for_each_cpu(cpu, capture->config.cpus)
		capture->cpus[cpu]->ring = pmuscope_device_ring(capture->device, cpu);
	return error;
}

static int build(struct capture *capture, struct nlattr *attributes, int length,
		 struct netlink_ext_ack *ack)
{
	int error = pmuscope_config_parse(&capture->config, attributes, length, ack);

	if (error)
		return error;
	capture->device = pmuscope_device_get(capture->config.device);
	if (!capture->device)
		return pmuscope_refuse(ack, EBADF,
				       "open " PMUSCOPE_DEVICE " afresh for each capture");
	error = pmuscope_claim_take(capture->config.cpus, ack);
	capture->claimed = !error;
	error = error ?: verify(&capture->config, ack);
	return error ?: allocate(capture);
}

static void destroy(struct capture *capture)
{
	if (capture->claimed)
		pmuscope_claim_release();
	for (int cpu = 0; cpu < nr_cpu_ids; cpu++)
		pmuscope_cpu_destroy(capture->cpus[cpu]);
	kvfree(capture->stacks);
	if (capture->device)
		fput(capture->device);
	pmuscope_config_free(&capture->config);
	put_pid(capture->process);
	kvfree(capture);
}

static int open_locked(struct pmuscope_owner owner, struct nlattr *attributes, int length,
		       struct netlink_ext_ack *ack)
{
	struct capture *capture;
	int error;

	if (!pmuscope_pmu)
		return pmuscope_refuse(ack, ENODEV, "%s", pmuscope_pmu_unusable);
	if (opened && !pid_vnr(opened->process))
		return pmuscope_refuse(ack, EBUSY,
				       "a process outside this container holds the PMU");
	if (opened)
		return pmuscope_refuse(ack, EBUSY, "PID %d holds the PMU; stop it or let it finish",
				       pid_vnr(opened->process));
	capture = kvzalloc(struct_size(capture, cpus, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!capture)
		return -ENOMEM;
	capture->owner = owner;
	capture->process = get_pid(task_tgid(current));
	error = build(capture, attributes, length, ack);
	if (error)
		destroy(capture);
	else
		opened = capture;
	return error;
}

int pmuscope_capture_open(struct pmuscope_owner owner, struct nlattr *attributes, int length,
			  struct netlink_ext_ack *ack)
{
	int error;

	mutex_lock(&lock);
	error = open_locked(owner, attributes, length, ack);
	mutex_unlock(&lock);
	if (error == -ENOMEM)
		pmuscope_refuse(ack, ENOMEM,
				"not enough memory for the capture; use smaller rings");
	return error;
}

static int check_owner(struct pmuscope_owner owner, struct netlink_ext_ack *ack)
{
	if (opened && opened->owner.net == owner.net && opened->owner.port == owner.port)
		return 0;
	return pmuscope_refuse(ack, ENOENT, "this socket has no capture");
}

static int start_locked(struct capture *capture, struct netlink_ext_ack *ack)
{
	u64 epoch_ns;
	int cpu, error;

	if (capture->started)
		return pmuscope_refuse(ack, EALREADY, "the capture has already started");
	error = pmuscope_guest_watch(&capture->config, ack);
	if (error)
		return error;
	error = pmuscope_follow_start(&capture->config);
	if (error) {
		pmuscope_guest_unwatch();
		return pmuscope_refuse(ack, -error, "cannot attach to the scheduler's tracepoints");
	}
	epoch_ns = ktime_get_mono_fast_ns();
	for_each_cpu(cpu, capture->config.cpus) {
		capture->cpus[cpu]->epoch_ns = epoch_ns;
		capture->cpus[cpu]->ring->page->epoch_ns = epoch_ns;
	}
	capture->started = true;
	settle();
	return 0;
}

int pmuscope_capture_start(struct pmuscope_owner owner, struct netlink_ext_ack *ack)
{
	int error;

	mutex_lock(&lock);
	error = check_owner(owner, ack) ?: start_locked(opened, ack);
	mutex_unlock(&lock);
	return error;
}

int pmuscope_capture_close(struct pmuscope_owner owner, struct netlink_ext_ack *ack)
{
	struct capture *capture;
	int error;

	mutex_lock(&lock);
	capture = opened;
	error = check_owner(owner, ack);
	if (!error) {
		opened = NULL;
		settle();
		if (capture->started) {
			pmuscope_follow_stop(&capture->config);
			pmuscope_guest_unwatch();
		}
		destroy(capture);
	}
	mutex_unlock(&lock);
	return error;
}

pid_t pmuscope_capture_holder(void)
{
	pid_t holder;

	mutex_lock(&lock);
	holder = opened ? pid_vnr(opened->process) : -1;
	mutex_unlock(&lock);
	return holder;
}

int pmuscope_capture_init(void)
{
	int error;

	/* The dynamic states come after perf's, which resets a CPU's PMU as it comes online. */
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME ":online",
					  cpu_arrives, cpu_leaves);
	if (hotplug_state < 0)
		return hotplug_state;
	error = register_pm_notifier(&power_notifier);
	if (error)
		cpuhp_remove_state_nocalls(hotplug_state);
	return error;
}

void pmuscope_capture_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
