// SPDX-License-Identifier: GPL-2.0-only
/* AMD's core PMU, from Zen 1. Global control and status came with PerfMonV2, in Zen 4. */
#include <asm/cpufeature.h>

#include "amd_ibs.h"
#include "amd_lbr.h"
#include "counter.h"

#define SELECTOR 0xc0010200
#define COUNTER 0xc0010201
#define STEP 2
#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CONTROL 0xc0000301
#define GLOBAL_ACKNOWLEDGE 0xc0000302

#define WIDTH 48
#define SELECT_HIGH_EVENT GENMASK_ULL(35, 32)
#define SELECT_MERGE (SELECT_HIGH_EVENT | 0xff | SELECT_ENABLE)

/* The CPUs that share this one's last-level cache have the same APIC ID above some bit. */
static u32 find_cache_domain(void)
{
	u32 eax, ebx, ecx, edx;

	if (!boot_cpu_has(X86_FEATURE_TOPOEXT))
		return 0;
	cpuid_count(0x8000001d, 3, &eax, &ebx, &ecx, &edx);
	return cpuid_eax(0x8000001e) >> get_count_order((eax >> 14 & 0xfff) + 1);
}

static const char *probe(struct pmuscope_caps *caps)
{
	u32 features = 0, sizes = 0, count, ecx, edx;

	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE) && boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return "the hypervisor gives this virtual machine no performance counters";
	if (boot_cpu_data.x86 < 0x17)
		return "the CPU's performance counters are of a design before Zen";
	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return "the CPU reports no performance counters";
	if (cpuid_eax(0x80000000) >= 0x80000022)
		cpuid(0x80000022, &features, &sizes, &ecx, &edx);
	caps->version = features & BIT(0) && msr_exists(GLOBAL_CONTROL) ? 2 : 1;
	count = caps->version == 2 ? sizes & 15 : 6;
	if (!count || !msr_exists(COUNTER + STEP * (count - 1)))
		return "the hypervisor advertises performance counters that do not exist";
	caps->slots = BIT(count) - 1;
	caps->config_bits = SELECT_EVENT_BITS | SELECT_HIGH_EVENT;
	caps->package = topology_physical_package_id(smp_processor_id());
	caps->cache_domain = find_cache_domain();
	pmuscope_amd_lbr_probe(caps, features, sizes);
	pmuscope_ibs_probe(caps);
	return NULL;
}

static int encode(const struct pmuscope_caps *caps, struct pmuscope_event *event,
		  struct netlink_ext_ack *ack)
{
	bool paired = event->flags & PMUSCOPE_COUNT_PAIRED;

	event->width = BIT_ULL(WIDTH) - 1;
	if (event->slot == PMUSCOPE_SLOT_IBS)
		return pmuscope_ibs_encode(event, ack);
	if (event->config & ~caps->config_bits)
		return pmuscope_refuse(ack, EINVAL, "slot %u does not take selector bits %#llx",
				       event->slot, event->config & ~caps->config_bits);
	if (paired && (event->slot % 2 || !(caps->slots & BIT(event->slot + 1))))
		return pmuscope_refuse(ack, EINVAL, "a pair starts at an even slot");
	event->select_msr = SELECTOR + STEP * event->slot;
	event->count_msr = COUNTER + STEP * event->slot;
	event->rdpmc = event->slot;
	event->bits = (paired ? 3ULL : 1ULL) << event->slot;
	event->selector = pmuscope_pmu_selector(event);
	return 0;
}

static bool in_use(const struct pmuscope_caps *caps, const struct pmuscope_plan *plan)
{
	for_each_bit(slot, caps->slots & GENERAL_SLOTS) {
		if (msr_read(SELECTOR + STEP * slot) & SELECT_ENABLE)
			return true;
	}
	return plan->slots & BIT(PMUSCOPE_SLOT_IBS) && pmuscope_ibs_in_use();
}

static bool has_global_control(const struct pmuscope_cpu *cpu)
{
	return cpu->caps.version == 2;
}

/* Some microcode sets reserved status bits, which must not be written back. */
static __always_inline void acknowledge(struct pmuscope_cpu *cpu, u64 status)
{
	status &= (cpu->caps.slots & GENERAL_SLOTS) | STATUS_LBR_FROZEN;
	if (status)
		msr_write(GLOBAL_ACKNOWLEDGE, status);
}

static void leave(struct pmuscope_cpu *cpu)
{
	if (has_global_control(cpu))
		acknowledge(cpu, msr_read(GLOBAL_STATUS));
	if (cpu->plan->slots & BIT(PMUSCOPE_SLOT_IBS))
		pmuscope_ibs_leave(cpu);
}

static void enter(struct pmuscope_cpu *cpu)
{
	if (has_global_control(cpu)) {
		pmuscope_cpu_borrow(cpu, GLOBAL_CONTROL);
		msr_write(GLOBAL_CONTROL, 0);
		acknowledge(cpu, msr_read(GLOBAL_STATUS));
	}
	if (cpu->plan->slots & BIT(PMUSCOPE_SLOT_IBS))
		pmuscope_ibs_enter(cpu);
}

static void select_counter(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	const struct pmuscope_event *event = counter->event;

	if (event->slot == PMUSCOPE_SLOT_IBS)
		return pmuscope_ibs_select(cpu, counter);
	if (event->flags & PMUSCOPE_COUNT_PAIRED)
		msr_write(event->select_msr + STEP, SELECT_MERGE);
	if (has_global_control(cpu))
		msr_write(event->select_msr, event->selector);
}

static void deselect_counter(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	const struct pmuscope_event *event = counter->event;

	if (event->select_msr && has_global_control(cpu)) {
		msr_write(event->select_msr, 0);
		acknowledge(cpu, event->period ? event->bits : 0);
	}
	if (event->flags & PMUSCOPE_COUNT_PAIRED)
		msr_write(event->select_msr + STEP, 0);
}

static __always_inline void gate(struct pmuscope_cpu *cpu, bool open)
{
	if (!has_global_control(cpu))
		pmuscope_counter_gate(cpu, open);
	else if (cpu->enabled)
		msr_write(GLOBAL_CONTROL, open ? cpu->enabled : 0);
}

static void run(struct pmuscope_cpu *cpu)
{
	gate(cpu, true);
	if (cpu->slots[PMUSCOPE_SLOT_IBS])
		pmuscope_ibs_run(cpu);
}

static void pause(struct pmuscope_cpu *cpu)
{
	if (cpu->slots[PMUSCOPE_SLOT_IBS])
		pmuscope_ibs_pause(cpu);
	gate(cpu, false);
}

static int service_by_status(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	bool hide = cpu->plan->counts_kernel;
	int serviced = 0;
	u64 status;

	if (hide)
		gate(cpu, false);
	status = msr_read(GLOBAL_STATUS);
	for_each_bit(slot, status & cpu->armed) {
		pmuscope_counter_overflow(cpu, cpu->slots[slot], regs);
		serviced++;
	}
	/* Only now, because this unfreezes the branch records. */
	acknowledge(cpu, status);
	if (hide && cpu->running)
		gate(cpu, true);
	return serviced;
}

static int interrupt(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	int serviced = 0;

	if (cpu->armed)
		serviced = has_global_control(cpu) ? service_by_status(cpu, regs)
						   : pmuscope_counter_poll(cpu, regs);
	if (cpu->slots[PMUSCOPE_SLOT_IBS])
		serviced += pmuscope_ibs_interrupt(cpu, regs);
	return serviced;
}

const struct pmuscope_pmu pmuscope_amd = {
	.reserve_select = SELECTOR,
	.reserve_count = COUNTER,
	.reserve_step = STEP,
	.probe = probe,
	.encode = encode,
	.in_use = in_use,
	.enter = enter,
	.leave = leave,
	.select = select_counter,
	.deselect = deselect_counter,
	.run = run,
	.pause = pause,
	.interrupt = interrupt,
};
