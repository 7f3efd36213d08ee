// SPDX-License-Identifier: GPL-2.0-only
/* Finds the PMU, and holds what its vendors have in common. */
#include "pmu.h"

#include <asm/cpufeature.h>
#include <linux/topology.h>

#include "msr.h"

const struct pmuscope_pmu *pmuscope_pmu __read_mostly;
const char *pmuscope_pmu_unusable;
DEFINE_PER_CPU(struct pmuscope_caps, pmuscope_pmu_caps);

int pmuscope_pmu_init(void)
{
	const struct pmuscope_pmu *pmu = NULL;
	struct pmuscope_caps caps = {};

	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		pmu = &pmuscope_intel;
	if (boot_cpu_data.x86_vendor == X86_VENDOR_AMD)
		pmu = &pmuscope_amd;

	local_irq_disable();
	if (!pmu)
		pmuscope_pmu_unusable = "the CPU is neither Intel's nor AMD's";
	else if (boot_cpu_has(X86_FEATURE_XENPV))
		pmuscope_pmu_unusable = "a paravirtual Xen guest cannot program the counters";
	else if (!boot_cpu_has(X86_FEATURE_APIC))
		pmuscope_pmu_unusable = "the local APIC is off, so counters cannot interrupt";
	else
		pmuscope_pmu_unusable = pmu->probe(&caps);
	local_irq_enable();

	if (pmuscope_pmu_unusable)
		pr_notice("no usable PMU: %s\n", pmuscope_pmu_unusable);
	else
		pmuscope_pmu = pmu;
	return 0;
}

void pmuscope_pmu_probe(void)
{
	struct pmuscope_caps caps = {};

	if (!pmuscope_pmu || pmuscope_pmu->probe(&caps))
		return;
	if (boot_cpu_has(X86_FEATURE_APERFMPERF) && msr_read(MSR_IA32_MPERF))
		caps.features |= PMUSCOPE_FEATURE_APERF;
	*this_cpu_ptr(&pmuscope_pmu_caps) = caps;
}

const struct pmuscope_caps *pmuscope_pmu_caps_of(u32 kind)
{
	int cpu;

	for_each_online_cpu(cpu) {
		const struct pmuscope_caps *caps = per_cpu_ptr(&pmuscope_pmu_caps, cpu);

		if (caps->slots && caps->kind == kind)
			return caps;
	}
	return NULL;
}

int pmuscope_pmu_verify(const struct pmuscope_plan *plan, struct netlink_ext_ack *ack)
{
	struct pmuscope_caps *caps = this_cpu_ptr(&pmuscope_pmu_caps);
	int cpu = smp_processor_id();

	if (plan->slots & ~caps->slots)
		return pmuscope_refuse(ack, EOPNOTSUPP, "CPU %d lacks a counter of its kind", cpu);
	if (pmuscope_pmu->in_use(caps, plan))
		return pmuscope_refuse(
			ack, EBUSY,
			"the firmware or another profiler runs a counter on CPU %d; stop that profiler, or turn off processor monitoring in the firmware's setup",
			cpu);
	for (u32 i = 0; i < plan->event_count; i++) {
		const struct pmuscope_event *event = &plan->events[i];

		if (event->count_msr && !msr_holds(event->count_msr, 0x1234))
			return pmuscope_refuse(
				ack, ENODEV,
				"the hypervisor advertises counters that do not work; turn on its virtual PMU");
		if (event->select_msr && !msr_holds(event->select_msr, event->config))
			return pmuscope_refuse(ack, EOPNOTSUPP, "CPU %d rejects event %#llx", cpu,
					       event->config);
		if (event->extra_msr && !msr_holds(event->extra_msr, event->extra))
			return pmuscope_refuse(ack, EOPNOTSUPP,
					       "CPU %d rejects the value %#llx for event %#llx",
					       cpu, event->extra, event->config);
	}
	if (plan->lbr && !(caps->lbr && caps->lbr->works()))
		return pmuscope_refuse(ack, EOPNOTSUPP,
				       "the hypervisor advertises branch records that do not work");
	return 0;
}

u64 pmuscope_pmu_selector(const struct pmuscope_event *event)
{
	u64 selector = event->config | SELECT_ENABLE;

	if (event->flags & PMUSCOPE_COUNT_USER)
		selector |= SELECT_USER;
	if (event->flags & PMUSCOPE_COUNT_KERNEL)
		selector |= SELECT_KERNEL;
	/* With PEBS it is the buffer that interrupts. */
	if (event->period && !(event->flags & PMUSCOPE_COUNT_PRECISE))
		selector |= SELECT_INTERRUPT;
	return selector;
}

u64 pmuscope_pmu_branch_filter(u32 branches)
{
	static const struct {
		u32 asked;
		u32 kinds;
	} kinds[] = {
		{ PERF_SAMPLE_BRANCH_USER, BRANCH_USER },
		{ PERF_SAMPLE_BRANCH_KERNEL, BRANCH_KERNEL },
		{ PERF_SAMPLE_BRANCH_ANY, BRANCH_ALL & ~(BRANCH_USER | BRANCH_KERNEL) },
		{ PERF_SAMPLE_BRANCH_ANY_CALL, BRANCH_DIRECT_CALL | BRANCH_INDIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_ANY_RETURN, BRANCH_RETURN },
		{ PERF_SAMPLE_BRANCH_IND_CALL, BRANCH_INDIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_COND, BRANCH_CONDITIONAL },
		{ PERF_SAMPLE_BRANCH_IND_JUMP, BRANCH_INDIRECT_JUMP },
		{ PERF_SAMPLE_BRANCH_CALL, BRANCH_DIRECT_CALL },
		{ PERF_SAMPLE_BRANCH_CALL_STACK,
		  BRANCH_DIRECT_CALL | BRANCH_INDIRECT_CALL | BRANCH_RETURN },
	};
	u64 filter = 0;

	for (int i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (branches & kinds[i].asked)
			filter |= kinds[i].kinds;
	}
	/* A far branch into user mode starts in the kernel, and would only use up a record. */
	return filter & BRANCH_KERNEL ? filter : filter & ~BRANCH_FAR;
}
