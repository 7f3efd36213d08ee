// SPDX-License-Identifier: GPL-2.0-only
/* Intel's core PMU, from architectural version 3. */
#include <asm/cpufeature.h>

#include "counter.h"
#include "intel_lbr.h"
#include "intel_pebs.h"
#include "nmi.h"

#define COUNTER 0xc1
#define COUNTER_FULL_WIDTH 0x4c1
#define SELECTOR 0x186
#define FIXED_COUNTER 0x309
#define V6_COUNTER 0x1900
#define V6_SELECTOR 0x1901
#define V6_FIXED_COUNTER 0x1980
#define V6_STEP 4
#define OFFCORE_0 0x1a6
#define OFFCORE_1 0x1a7
#define PERF_METRICS 0x329
#define PERF_CAPABILITIES 0x345
#define FIXED_CONTROL 0x38d
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CONTROL 0x38f
#define GLOBAL_ACKNOWLEDGE 0x390
#define FRONT_END 0x3f7

#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ADAPTIVE BIT_ULL(34)
#define SELECT_EQUAL BIT_ULL(36)
#define SELECT_SECOND_UMASK GENMASK_ULL(47, 40)

/* FIXED_CONTROL has these for counter 0, and the same four bits higher for each next one. */
#define FIXED_KERNEL BIT_ULL(0)
#define FIXED_USER BIT_ULL(1)
#define FIXED_ANY_THREAD BIT_ULL(2)
#define FIXED_INTERRUPT BIT_ULL(3)
#define FIXED_ADAPTIVE BIT_ULL(32)

#define GLOBAL_METRICS BIT_ULL(48)
#define STATUS_PEBS BIT_ULL(62)
#define STATUS_COUNTERS GENMASK_ULL(48, 0)

#define RDPMC_FIXED BIT(30)
#define RDPMC_METRICS BIT(29)
#define SLOT_OF_SLOTS (PMUSCOPE_SLOT_FIXED + 3)
#define FIXED_SLOTS GENMASK(PMUSCOPE_SLOT_IBS - 1, PMUSCOPE_SLOT_FIXED)
#define METRIC_SLOTS GENMASK(31, PMUSCOPE_SLOT_METRIC)

#define KIND_PERFORMANCE 0x40
#define KIND_EFFICIENCY 0x20

static u32 selector_msr(const struct pmuscope_caps *caps, u32 index)
{
	return caps->version >= 6 ? V6_SELECTOR + V6_STEP * index : SELECTOR + index;
}

static u32 counter_msr(const struct pmuscope_caps *caps, u32 slot)
{
	u32 fixed = slot - PMUSCOPE_SLOT_FIXED;

	if (slot >= PMUSCOPE_SLOT_FIXED)
		return caps->version >= 6 ? V6_FIXED_COUNTER + V6_STEP * fixed
					  : FIXED_COUNTER + fixed;
	if (caps->version >= 6)
		return V6_COUNTER + V6_STEP * slot;
	return (caps->full_width_writes ? COUNTER_FULL_WIDTH : COUNTER) + slot;
}

static bool is_hybrid_performance_core(const struct pmuscope_caps *caps)
{
	return boot_cpu_has(X86_FEATURE_HYBRID_CPU) && caps->kind >> 24 == KIND_PERFORMANCE;
}

/* On hybrid parts leaf 0xa gives only what all kinds of core share. */
static void find_counters(struct pmuscope_caps *caps, u32 general, u32 fixed)
{
	u32 eax = 0, ebx = 0, ecx, edx;

	if (cpuid_eax(0) >= 0x23)
		cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
	if (eax & BIT(8)) {
		cpuid_count(0x23, 0, &eax, &ebx, &ecx, &edx);
		caps->config_bits |= (ebx & BIT(0) ? SELECT_SECOND_UMASK : 0) |
				     (ebx & BIT(1) ? SELECT_EQUAL : 0);
		if (eax & BIT(1))
			cpuid_count(0x23, 1, &general, &fixed, &ecx, &edx);
	} else if (is_hybrid_performance_core(caps)) {
		general = GENMASK(7, 0);
		fixed = GENMASK(3, 0);
	}
	/* Counter 3 miscounts unless transactions are forced to abort. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		general &= ~BIT(3);
	for_each_bit(slot,
		     (general & GENERAL_SLOTS) | (fixed << PMUSCOPE_SLOT_FIXED & FIXED_SLOTS)) {
		if (msr_exists(counter_msr(caps, slot)))
			caps->slots |= BIT(slot);
	}
}

static const char *probe(struct pmuscope_caps *caps)
{
	u32 eax = 0, ebx, ecx, edx, fixed;
	u64 capabilities = boot_cpu_has(X86_FEATURE_PDCM) ? msr_read(PERF_CAPABILITIES) : 0;

	if (cpuid_eax(0) >= 0xa)
		cpuid(0xa, &eax, &ebx, &ecx, &edx);
	caps->version = eax;
	if (!caps->version && boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return "the hypervisor gives this virtual machine no performance counters";
	if (!caps->version)
		return "the CPU reports no performance counters";
	/* Hypervisors offer version 2 on recent CPUs; on bare metal it is a Core 2. */
	if (caps->version < (boot_cpu_has(X86_FEATURE_HYPERVISOR) ? 2 : 3))
		return "the CPU's performance counters are of a design before Nehalem";
	caps->kind = cpuid_eax(0) >= 0x1a ? cpuid_eax(0x1a) : 0;
	caps->efficiency_core = caps->kind >> 24 == KIND_EFFICIENCY;
	caps->width = clamp_t(u8, eax >> 16, 32, 63);
	caps->fixed_width = clamp_t(u8, edx >> 5, 32, 63);
	caps->full_width_writes = capabilities & BIT(13);
	caps->config_bits = SELECT_EVENT_BITS;
	if (caps->version >= 3 && !(caps->version >= 5 && edx & BIT(15))) {
		caps->features |= PMUSCOPE_FEATURE_ANY_THREAD;
		caps->config_bits |= SELECT_ANY_THREAD;
	}
	fixed = (BIT(edx & 0x1f) - 1) | (caps->version >= 5 ? ecx : 0);
	find_counters(caps, BIT(min_t(u8, eax >> 8, 16)) - 1, fixed);
	if (!(caps->slots & GENERAL_SLOTS) || !msr_exists(GLOBAL_CONTROL))
		return "the hypervisor advertises performance counters that do not exist";
	/* Hybrid parts hide the capability, since their other cores lack it. */
	if ((capabilities & BIT(15) || is_hybrid_performance_core(caps)) &&
	    caps->slots & BIT(SLOT_OF_SLOTS) && msr_exists(PERF_METRICS))
		caps->slots |= METRIC_SLOTS;
	caps->shared = caps->version >= 6;
	if (caps->shared)
		caps->slots &= ~BIT(PMUSCOPE_SLOT_FIXED + 2);
	caps->package = topology_logical_die_id(smp_processor_id());
	pmuscope_intel_lbr_probe(caps, capabilities);
	pmuscope_pebs_probe(caps, capabilities);
	return NULL;
}

static u32 extra_msr(const struct pmuscope_caps *caps, const struct pmuscope_event *event)
{
	switch (event->config & 0xffff) {
	case 0x01b7:
		return OFFCORE_0;
	case 0x01bb:
	case 0x02b7:
		return OFFCORE_1;
	case 0x01cd:
		return caps->efficiency_core ? 0 : PEBS_LOAD_LATENCY;
	case 0x05d0:
		return caps->efficiency_core ? PEBS_LOAD_LATENCY : 0;
	/* These codes mean other things on some cores, and then come without a value. */
	case 0x012a:
		return event->extra ? OFFCORE_0 : 0;
	case 0x012b:
		return event->extra ? OFFCORE_1 : 0;
	case 0x01c6:
	case 0x02c6:
	case 0x03c6:
	case 0x40ad:
	case 0x04c2:
		return event->extra ? FRONT_END : 0;
	default:
		return 0;
	}
}

static bool is_broadwell(void)
{
	u8 model = boot_cpu_data.x86_model;

	return model == 0x3d || model == 0x47 || model == 0x4f || model == 0x56;
}

static void encode_general(const struct pmuscope_caps *caps, struct pmuscope_event *event,
			   bool adaptive)
{
	event->select_msr = selector_msr(caps, event->slot);
	event->extra_msr = extra_msr(caps, event);
	event->rdpmc = event->slot;
	event->width = BIT_ULL(caps->width) - 1;
	event->bits = BIT_ULL(event->slot);
	event->selector = pmuscope_pmu_selector(event) | (adaptive ? SELECT_ADAPTIVE : 0);
	/* Errata BDM11 and BDM55. */
	if (is_broadwell() && (event->config & 0xffff) == 0x01c0)
		event->period_mask = ~63U;
}

static void encode_fixed(const struct pmuscope_caps *caps, struct pmuscope_event *event,
			 bool adaptive)
{
	u64 like = pmuscope_pmu_selector(event);
	u32 index = event->slot - PMUSCOPE_SLOT_FIXED;

	event->rdpmc = RDPMC_FIXED | index;
	event->width = BIT_ULL(caps->fixed_width) - 1;
	event->bits = BIT_ULL(FIRST_FIXED_BIT + index);
	event->selector =
		(like & SELECT_KERNEL ? FIXED_KERNEL : 0) | (like & SELECT_USER ? FIXED_USER : 0) |
		(like & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
		(like & SELECT_INTERRUPT ? FIXED_INTERRUPT : 0) | (adaptive ? FIXED_ADAPTIVE : 0);
	event->selector <<= 4 * index;
}

static int encode(const struct pmuscope_caps *caps, struct pmuscope_event *event,
		  struct netlink_ext_ack *ack)
{
	bool adaptive = event->flags & PMUSCOPE_COUNT_PRECISE && caps->pebs_format >= 4;
	bool general = event->slot < PMUSCOPE_SLOT_FIXED,
	     metric = event->slot >= PMUSCOPE_SLOT_METRIC;
	u64 allowed = metric ? 0 : caps->config_bits & (general ? U64_MAX : SELECT_ANY_THREAD);

	if (event->config & ~allowed)
		return pmuscope_refuse(ack, EINVAL, "slot %u does not take selector bits %#llx",
				       event->slot, event->config & ~allowed);
	if (event->flags & PMUSCOPE_COUNT_PAIRED)
		return pmuscope_refuse(ack, EOPNOTSUPP, "only AMD pairs counters");
	if (general && !(event->config & 0xff))
		return pmuscope_refuse(ack, EINVAL, "event code 0 stands for a fixed counter");
	if (metric && event->period)
		return pmuscope_refuse(ack, EINVAL, "PERF_METRICS cannot be sampled");
	if (metric) {
		event->bits = GLOBAL_METRICS;
		return 0;
	}
	event->count_msr = counter_msr(caps, event->slot);
	if (general)
		encode_general(caps, event, adaptive);
	else
		encode_fixed(caps, event, adaptive);
	return 0;
}

static bool in_use(const struct pmuscope_caps *caps, const struct pmuscope_plan *plan)
{
	/* Any counter, not just the plan's: we write the control registers whole. */
	for_each_bit(slot, caps->slots & GENERAL_SLOTS) {
		if (msr_read(selector_msr(caps, slot)) & SELECT_ENABLE)
			return true;
	}
	return msr_read(FIXED_CONTROL) & (FIXED_KERNEL | FIXED_USER) * 0x11111111;
}

/* Clears our part of the status: Intel PT and others have bits there too. */
static __always_inline void acknowledge(u64 status)
{
	status &= STATUS_COUNTERS | STATUS_LBR_FROZEN | STATUS_PEBS;
	if (status)
		msr_write(GLOBAL_ACKNOWLEDGE, status);
}

static u64 global_bits(const struct pmuscope_plan *plan)
{
	u64 bits = 0;

	for (u32 i = 0; i < plan->event_count; i++)
		bits |= plan->events[i].bits;
	return bits;
}

static void enter(struct pmuscope_cpu *cpu)
{
	pmuscope_cpu_borrow(cpu, GLOBAL_CONTROL);
	msr_write(GLOBAL_CONTROL, cpu->caps.shared ? global_bits(cpu->plan) : 0);
	pmuscope_cpu_borrow(cpu, FIXED_CONTROL);
	acknowledge(msr_read(GLOBAL_STATUS));
	if (cpu->plan->precise)
		pmuscope_pebs_enter(cpu);
}

static void leave(struct pmuscope_cpu *cpu)
{
	acknowledge(msr_read(GLOBAL_STATUS));
	if (cpu->plan->precise)
		pmuscope_pebs_leave(cpu);
}

static void write_selector(struct pmuscope_cpu *cpu, const struct pmuscope_event *event, bool on)
{
	if (!event->select_msr)
		cpu->fixed_control =
			(cpu->fixed_control & ~event->selector) | (on ? event->selector : 0);
	if (cpu->caps.shared || !event->count_msr)
		return;
	if (event->select_msr)
		msr_write(event->select_msr, on ? event->selector : 0);
	else
		msr_write(FIXED_CONTROL, cpu->fixed_control);
}

static void select_counter(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	/* The fractions describe whatever that counter holds, and it has just been zeroed. */
	if (counter->event->slot == SLOT_OF_SLOTS && cpu->plan->slots & METRIC_SLOTS)
		msr_write(PERF_METRICS, 0);
	if (counter->event->flags & PMUSCOPE_COUNT_PRECISE)
		pmuscope_pebs_select(cpu, counter);
	write_selector(cpu, counter->event, true);
}

static void deselect_counter(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	write_selector(cpu, counter->event, false);
	if (counter->event->flags & PMUSCOPE_COUNT_PRECISE)
		pmuscope_pebs_deselect(cpu, counter);
	if (counter->event->period)
		acknowledge(counter->event->bits);
}

static __always_inline void gate(struct pmuscope_cpu *cpu, bool open)
{
	if (!cpu->caps.shared)
		return msr_write(GLOBAL_CONTROL, open ? cpu->enabled & ~cpu->withheld : 0);
	msr_write(FIXED_CONTROL, open ? cpu->fixed_control : 0);
	pmuscope_counter_gate(cpu, open);
}

static void run(struct pmuscope_cpu *cpu)
{
	gate(cpu, true);
}

static void pause(struct pmuscope_cpu *cpu)
{
	gate(cpu, false);
	if (cpu->precise)
		pmuscope_pebs_drain(cpu, NULL);
}

/* Two readings of PERF_METRICS cannot be subtracted, so each tick starts it from nothing. */
static void collect_metrics(struct pmuscope_counter *slots, struct pmuscope_set_counts *counts)
{
	u64 total = pmc_read(slots->event->rdpmc), fractions = pmc_read(RDPMC_METRICS);

	for (u32 slot = PMUSCOPE_SLOT_METRIC; slot < PMUSCOPE_SLOTS; slot++, fractions >>= 8)
		counts->count[slot] += total * (u8)fractions / 255;
	msr_write(slots->event->count_msr, 0);
	msr_write(PERF_METRICS, 0);
	slots->seen = slots->offset = 0;
}

static void collect(struct pmuscope_cpu *cpu, struct pmuscope_set_counts *counts)
{
	if (cpu->enabled & GLOBAL_METRICS)
		collect_metrics(cpu->slots[SLOT_OF_SLOTS], counts);
	if (cpu->precise)
		pmuscope_pebs_update_periods(cpu);
}

/* perf's handler may have cleared the status of an overflow that came after our last look. */
static int interrupt_shared(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	int serviced = pmuscope_counter_poll(cpu, regs);

	acknowledge(msr_read(GLOBAL_STATUS));
	return serviced;
}

static int interrupt(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	/* Counters that count only user mode stand still in here anyway. */
	bool hide = cpu->plan->counts_kernel;
	int serviced = 0;
	u64 status;

	if (cpu->caps.shared)
		return interrupt_shared(cpu, regs);
	if (hide)
		msr_write(GLOBAL_CONTROL, 0);
	status = msr_read(GLOBAL_STATUS);
	for_each_bit(bit, status & cpu->armed) {
		pmuscope_counter_overflow(cpu, cpu->slots[pmuscope_pmu_slot(bit)], regs);
		serviced++;
	}
	if (status & STATUS_PEBS && cpu->plan->precise) {
		/* When paused, whoever paused it drains. */
		if (cpu->running)
			pmuscope_pebs_drain(cpu, regs);
		serviced++;
	}
	/* Only now, because this unfreezes the branch records. */
	acknowledge(status);
	if (cpu->plan->lbr && cpu->caps.version < 4)
		msr_change(DEBUGCTL, 0, DEBUGCTL_LBR);
	/* In the other order, each kind of core raises spurious NMIs. */
	if (serviced && cpu->caps.efficiency_core)
		pmuscope_nmi_unmask();
	if (hide && cpu->running)
		run(cpu);
	if (serviced && !cpu->caps.efficiency_core)
		pmuscope_nmi_unmask();
	return serviced;
}

const struct pmuscope_pmu pmuscope_intel = {
	.reserve_select = SELECTOR,
	.reserve_count = COUNTER,
	.reserve_step = 1,
	.probe = probe,
	.encode = encode,
	.in_use = in_use,
	.enter = enter,
	.leave = leave,
	.select = select_counter,
	.deselect = deselect_counter,
	.run = run,
	.pause = pause,
	.collect = collect,
	.interrupt = interrupt,
};
