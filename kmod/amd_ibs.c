// SPDX-License-Identifier: GPL-2.0-only
/*
 * IBS filters nothing and cannot be reserved. So samples are filtered here, and once the control
 * register holds anything but what we wrote, we leave it to whoever wrote that.
 */
#include "amd_ibs.h"

#include <asm/perf_event.h>

#include "msr.h"
#include "nmi.h"
#include "period.h"
#include "sample.h"

#define CONTROL 0xc0011033
#define RIP 0xc0011034
#define DATA 0xc0011035
#define DATA_SOURCE 0xc0011036
#define DATA_MEMORY 0xc0011037
#define LINEAR_ADDRESS 0xc0011038
#define BRANCH_TARGET 0xc001103b

#define CONTROL_ENABLE BIT_ULL(17)
#define CONTROL_VALID BIT_ULL(18)
#define CONTROL_PROGRESS GENMASK_ULL(58, 32)
#define CONTROL_SETTINGS (GENMASK_ULL(26, 19) | GENMASK_ULL(16, 0))
#define PERIOD_BITS GENMASK(26, 4)
#define MIN_PERIOD 4096

#define DATA_OUTCOME GENMASK_ULL(37, 34) /* the PMUSCOPE_OUTCOME_* bits */
#define DATA_RIP_INVALID BIT_ULL(38)

#define SOURCE_REMOTE_NODE BIT_ULL(4)
#define SOURCE_NOT_MODIFIED BIT_ULL(5)

#define MEMORY_LOAD BIT_ULL(0)
#define MEMORY_STORE BIT_ULL(1)
#define MEMORY_L1_MISS BIT_ULL(7)
#define MEMORY_UNCACHED BIT_ULL(14)
#define MEMORY_LOCKED BIT_ULL(15)
#define MEMORY_ALREADY_MISSING BIT_ULL(16)
#define MEMORY_ADDRESS_VALID BIT_ULL(17)
#define MEMORY_L2_MISS BIT_ULL(20)
#define MEMORY_PREFETCH BIT_ULL(21)

#define NEEDED_CAPS                                                                \
	(IBS_CAPS_OPSAM | IBS_CAPS_RDWROPCNT | IBS_CAPS_OPCNT | IBS_CAPS_BRNTRGT | \
	 IBS_CAPS_OPCNTEXT | IBS_CAPS_RIPINVALIDCHK)

#define HIT(level, number) \
	(PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, number))
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define OTHER_CORE PERF_MEM_S(SNOOP, HIT) /* a cache that another core may have written */

static bool extended_sources __read_mostly;

void pmuscope_ibs_probe(struct pmuscope_caps *caps)
{
	/* Zero unless the kernel has routed the interrupt, which it then keeps routed. */
	u32 features = get_ibs_caps();

	if ((features & NEEDED_CAPS) != NEEDED_CAPS || !msr_exists(CONTROL))
		return;
	extended_sources = features & IBS_CAPS_ZEN4;
	caps->slots |= BIT(PMUSCOPE_SLOT_IBS);
	caps->precise |= BIT(PMUSCOPE_SLOT_IBS);
}

int pmuscope_ibs_encode(struct pmuscope_event *event, struct netlink_ext_ack *ack)
{
	if (event->config & ~(u64)PMUSCOPE_IBS_COUNT_OPS || event->flags & PMUSCOPE_COUNT_PAIRED)
		return pmuscope_refuse(ack, EINVAL,
				       "IBS takes no setting but whether to count ops");
	event->flags &= ~PMUSCOPE_COUNT_PRECISE;
	event->min_period = MIN_PERIOD;
	event->max_period = PERIOD_BITS;
	event->period_mask = PERIOD_BITS;
	return 0;
}

bool pmuscope_ibs_in_use(void)
{
	return msr_read(CONTROL) & CONTROL_ENABLE;
}

void pmuscope_ibs_enter(struct pmuscope_cpu *cpu)
{
	cpu->ibs_found = msr_read(CONTROL);
}

void pmuscope_ibs_leave(struct pmuscope_cpu *cpu)
{
	if (!cpu->ibs_lost && !pmuscope_ibs_in_use())
		msr_write(CONTROL, cpu->ibs_found);
}

/* A random head start keeps the period from falling in step with a loop. */
static void start_period(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	u32 period = pmuscope_period_now(cpu, counter);
	u64 head_start;

	cpu->random = cpu->random * 1664525 + 1013904223;
	head_start = cpu->random >> 25;
	/*
	 * Other samplers' NMIs are ops too. A period that ends in one starts again just after it,
	 * so a fixed length could end in one every time. One spread over its own length cannot.
	 */
	if (unlikely(cpu->armed)) {
		u32 spread = (u64)period * (cpu->random << 7) >> 32;

		period = min(max(period / 2, counter->event->min_period) + spread,
			     counter->event->max_period) &
			 ~15U;
	}
	counter->weight = period - head_start;
	cpu->ibs_control = counter->event->config | (period >> 4 & 0xffff) |
			   (period & GENMASK(26, 20)) | head_start << 32 | CONTROL_ENABLE;
}

void pmuscope_ibs_select(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	if (!cpu->ibs_lost)
		start_period(cpu, counter);
}

static bool still_ours(struct pmuscope_cpu *cpu, u64 control)
{
	if ((control ^ cpu->ibs_control) & CONTROL_SETTINGS) {
		cpu->ibs_lost = true;
		pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_DISTURBED);
	}
	return !cpu->ibs_lost;
}

void pmuscope_ibs_run(struct pmuscope_cpu *cpu)
{
	if (!cpu->ibs_lost && (!pmuscope_ibs_in_use() || still_ours(cpu, 0)))
		msr_write(CONTROL, cpu->ibs_control);
}

void pmuscope_ibs_pause(struct pmuscope_cpu *cpu)
{
	struct pmuscope_counter *counter = cpu->slots[PMUSCOPE_SLOT_IBS];
	u64 control;

	/* An op may be tagged until the write below, and its NMI come later still. */
	pmuscope_nmi_expect(1);
	control = msr_read(CONTROL);
	if (!still_ours(cpu, control))
		return;
	msr_write(CONTROL, 0);
	if (control & CONTROL_VALID) {
		pmuscope_ring_tally(cpu->ring, skidded, 1);
		counter->offset += counter->weight;
		start_period(cpu, counter);
	} else {
		cpu->ibs_control =
			(cpu->ibs_control & ~CONTROL_PROGRESS) | (control & CONTROL_PROGRESS);
	}
}

static void read_outcome(struct pmuscope_sample *sample, const struct pmuscope_event *event,
			 u64 data)
{
	u64 target = data & PMUSCOPE_OUTCOME_TAKEN ? msr_read(BRANCH_TARGET) : 0;

	sample->outcome = data & DATA_OUTCOME;
	sample->target = pmuscope_sample_wanted(event, target) ? target : 0;
}

static u64 *write_branch(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	const struct pmuscope_sample *sample = data;
	u64 flags = BRANCH_FLAGS(sample->outcome & PMUSCOPE_OUTCOME_MISPREDICTED);

	if (!sample->target)
		return out;
	if (sample->outcome & PMUSCOPE_OUTCOME_RETURN)
		flags |= (u64)PERF_BR_RET << BRANCH_TYPE_SHIFT;
	return pmuscope_sample_branch(cpu->config->branches, out, sample->ip, sample->target,
				      flags);
}

/* Where a load that missed L2 was served from, or 0. */
static u64 beyond_l2(void)
{
	static const u64 before_zen4[8] = {
		[2] = HIT(L3, L3) | OTHER_CORE,
		[3] = HIT(LOC_RAM, RAM),
		[4] = HIT(REM_CCE2, ANY_CACHE) | REMOTE | OTHER_CORE,
		[7] = HIT(IO, IO),
	}, from_zen4[32] = {
		[1] = HIT(L3, L3) | OTHER_CORE,
		[2] = HIT(REM_CCE1, ANY_CACHE) | REMOTE | OTHER_CORE,
		[3] = HIT(LOC_RAM, RAM),
		[5] = HIT(REM_CCE2, ANY_CACHE) | REMOTE | OTHER_CORE,
		[6] = PERF_MEM_S(LVLNUM, PMEM),
		[7] = HIT(IO, IO),
		[8] = PERF_MEM_S(LVLNUM, CXL),
	};
	u64 data = msr_read(DATA_SOURCE);
	u64 source = extended_sources ? from_zen4[(data & 7) | (data >> 3 & 0x18)]
				      : before_zen4[data & 7];
	/* On Zen 3 the bit for the line's state means nothing. */
	bool state_known = boot_cpu_data.x86 != 0x19 || extended_sources;

	if (source == HIT(LOC_RAM, RAM) && data & SOURCE_REMOTE_NODE)
		return HIT(REM_RAM1, RAM) | REMOTE;
	if (!(source & OTHER_CORE))
		return source;
	source &= ~OTHER_CORE;
	return state_known && !(data & SOURCE_NOT_MODIFIED) ? source | PERF_MEM_S(SNOOP, HITM)
							    : source;
}

static u64 memory_level(u64 memory)
{
	/* Erratum 1293: for these two, Milan's word on L2 and beyond is wrong. */
	bool unreliable = boot_cpu_data.x86 == 0x19 && boot_cpu_data.x86_model <= 0xf &&
			  memory & (MEMORY_PREFETCH | MEMORY_ALREADY_MISSING);
	u64 level = 0;

	if (memory & MEMORY_UNCACHED)
		return HIT(UNC, NA);
	if (!(memory & MEMORY_L1_MISS))
		return HIT(L1, L1);
	/* A load that joins another's miss asks L2 nothing, so it cannot miss there. */
	if (!unreliable && !(memory & MEMORY_L2_MISS))
		return memory & MEMORY_ALREADY_MISSING ? HIT(LFB, LFB) : HIT(L2, L2);
	if (!unreliable && memory & MEMORY_LOAD)
		level = beyond_l2();
	if (!level && memory & MEMORY_ALREADY_MISSING)
		return HIT(LFB, LFB);
	return level ?: PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVLNUM, NA);
}

static void read_memory(struct pmuscope_sample *sample, u64 data)
{
	u64 memory = msr_read(DATA_MEMORY), source;

	/* From tagging to retirement, as the instruction's latency. */
	sample->latency = (data >> 16 & 0xffff) << 32;
	if (!(memory & (MEMORY_LOAD | MEMORY_STORE)))
		return;
	if (memory & MEMORY_ADDRESS_VALID)
		sample->address = msr_read(LINEAR_ADDRESS);
	if (memory & MEMORY_LOAD && memory & MEMORY_L1_MISS)
		sample->latency |= memory >> 32 & 0xffff;
	source = memory_level(memory) | PERF_MEM_S(TLB, NA);
	source |= memory & MEMORY_LOAD ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE);
	source |= memory & MEMORY_LOCKED ? PERF_MEM_S(LOCK, LOCKED) : PERF_MEM_S(LOCK, NA);
	sample->source = source | (source & PERF_MEM_S(SNOOP, HITM) ? 0 : PERF_MEM_S(SNOOP, NA));
}

static noinline void write_in_full(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
				   struct pt_regs *regs, u64 ip, u64 data)
{
	struct pmuscope_sample sample = { .ip = ip,
					  .exact = true,
					  .regs = regs,
					  .branches = write_branch,
					  .branch_data = &sample };

	if (data & PMUSCOPE_OUTCOME_BRANCH &&
	    (cpu->config->branches || cpu->config->fields & PMUSCOPE_FIELD_OUTCOME))
		read_outcome(&sample, counter->event, data);
	if (cpu->config->fields & PMUSCOPE_FIELD_MEMORY)
		read_memory(&sample, data);
	sample.time_ns = ktime_get_mono_fast_ns();
	pmuscope_sample_write(cpu, counter, &sample);
}

static void take_sample(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
			struct pt_regs *regs)
{
	u64 ip = msr_read(RIP);
	/* The op's own address decides, since the NMI may have struck in the other mode. */
	u64 data = pmuscope_sample_wanted(counter->event, ip) ? msr_read(DATA) : DATA_RIP_INVALID;

	if (data & DATA_RIP_INVALID)
		pmuscope_ring_tally(cpu->ring, filtered, 1);
	else if (!pmuscope_is_kernel(ip) && cpu->task != current)
		pmuscope_ring_tally(cpu->ring, skidded, 1);
	else if (pmuscope_sample_is_plain(cpu))
		pmuscope_sample_write_plain(cpu, counter, ip, true);
	else
		write_in_full(cpu, counter, regs, ip, data);
}

int pmuscope_ibs_interrupt(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	struct pmuscope_counter *counter = cpu->slots[PMUSCOPE_SLOT_IBS];
	u64 control = msr_read(CONTROL);

	if (!(control & CONTROL_VALID) || !still_ours(cpu, control))
		return 0;
	/* We interrupted a pause, which will count this one as skidded. */
	if (!cpu->running)
		return 1;
	take_sample(cpu, counter, regs);
	counter->offset += counter->weight;
	if (counter->event->frequency)
		pmuscope_period_check_burst(cpu, counter);
	start_period(cpu, counter);
	msr_write(CONTROL, cpu->ibs_control);
	return 1;
}
