// SPDX-License-Identifier: GPL-2.0-only
/* AMD's core PMU, with and without PerfMonV2. */
#include "amd.h"

#include "host.h"

#define SELECT_GUEST_ONLY FLAG(40)
#define SELECT_HOST_ONLY FLAG(41)
#define SELECT_VALID ((LOW_BITS(36) & ~FLAG(21)) | SELECT_GUEST_ONLY | SELECT_HOST_ONLY)
#define LBR_ENABLE FLAG(6)

#define EVENT_FLOPS 0x003
#define EVENT_MISSES_IN_FLIGHT 0x05f
#define EVENT_MERGE 0xfff

static bool has_v2(const struct cpu *cpu)
{
	return design_leaf(cpu->design, 0x80000022, 0).eax & FLAG(0);
}

static bool can_freeze(const struct cpu *cpu)
{
	return design_leaf(cpu->design, 0x80000022, 0).eax & FLAG(2);
}

static void reset(struct cpu *cpu)
{
	cpu->global_control = LOW_BITS(cpu->design->counters);
	for (size_t i = 0; i < COUNT_OF(cpu->extended_lvt); i++)
		cpu->extended_lvt[i] = LVT_MASKED;
}

static struct selection selection(const struct cpu *cpu, unsigned int index)
{
	struct selection event = event_selection(cpu->select[index]);

	event.code |= BITS_OF(cpu->select[index], 32, 4) << 8;
	return event;
}

/* Whether the next counter holds this one's upper 16 bits. */
static bool merged(const struct cpu *cpu, unsigned int index)
{
	return index % 2 == 0 && (cpu->select[index + 1] & SELECT_ENABLE) &&
	       selection(cpu, index + 1).code == EVENT_MERGE;
}

static void choose_event(struct cpu *cpu, unsigned int index)
{
	struct formula *formula = &cpu->counters.all[index].formula;
	struct selection event = selection(cpu, index);

	event_formula(formula, cpu->design->events, &event, cpu->design->width);
	if (event.code == EVENT_FLOPS && !merged(cpu, index))
		formula->count = 0;
	if (event.code == EVENT_MISSES_IN_FLIGHT && !merged(cpu, index) && !event.invert)
		formula->terms[0].weight /= 4;
}

static void apply(struct cpu *cpu)
{
	u64 enabled = cpu->status & STATUS_COUNTERS_FROZEN ? 0 : cpu->global_control;

	cpu_stop_counters(cpu);
	for_each_bit(index, enabled) {
		u64 selector = cpu->select[index];
		u64 where = selector & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY);

		if ((selector & SELECT_ENABLE) && where != SELECT_GUEST_ONLY)
			cpu_run_counter(cpu, index, selector);
	}
	ibs_apply(cpu);
	cpu->lbr.recording = (cpu->lbr.control & LBR_ENABLE) && !(cpu->status & STATUS_LBR_FROZEN);
}

static u64 read_counter(const struct cpu *cpu, unsigned int index)
{
	const struct counter *counter = &cpu->counters.all[index];

	return counter->value | (merged(cpu, index) ? counter[1].value << COUNTER_BITS : 0);
}

static enum msr_result access_counter(struct cpu *cpu, struct msr *msr, unsigned int index)
{
	if (msr->write)
		cpu->counters.all[index].value = msr->value & COUNTER_MASK;
	else
		msr->value = read_counter(cpu, index);
	return MSR_DONE;
}

static enum msr_result access_selector(struct cpu *cpu, struct msr *msr, unsigned int index)
{
	enum msr_result result = msr_plain(msr, &cpu->select[index], SELECT_VALID);

	choose_event(cpu, index);
	choose_event(cpu, index ^ 1);
	return result;
}

static enum msr_result access_global(struct cpu *cpu, struct msr *msr)
{
	u64 counters = LOW_BITS(cpu->design->counters);
	u64 status = counters | STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN;

	switch (msr->index) {
	case 0xc0000300:
		return msr_read_only(msr, cpu->status);
	case 0xc0000301:
		return msr_plain(msr, &cpu->global_control, counters);
	case 0xc0000302:
		/* Linux writes ones to this register's reserved bits, so they cannot fault. */
		msr->value &= status;
		return msr_change_bits(msr, &cpu->status, status, false);
	default:
		return msr_change_bits(msr, &cpu->status, status, true);
	}
}

static enum msr_result access_any(struct cpu *cpu, struct msr *msr)
{
	u64 freeze = can_freeze(cpu) ? DEBUGCTL_FREEZE_LBR | DEBUGCTL_FREEZE_COUNTERS : 0;
	u32 index = msr->index;

	if (within(index, 0xc0010200, 2 * cpu->design->counters))
		return (index % 2 ? access_counter : access_selector)(cpu, msr, index / 2 % 8);
	if (within(index, 0xc0010000, 8)) /* the old addresses of the first four */
		return (index & 4 ? access_counter : access_selector)(cpu, msr, index % 4);
	if (within(index, 0xc0000300, 4) && has_v2(cpu))
		return access_global(cpu, msr);
	if (index == 0x1d9)
		return msr_plain(msr, &cpu->debugctl, 0x3f | freeze);
	return ibs_access(cpu, msr);
}

static bool rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (index >= cpu->design->counters)
		return false;
	*value = read_counter(cpu, index);
	return true;
}

static void overflow(struct cpu *cpu, u32 counters, const struct retired *cause)
{
	for_each_bit(index, counters & LOW_BITS(IBS_COUNTER)) {
		u64 *upper = &cpu->counters.all[index + 1].value;

		if (merged(cpu, index) && (*upper = (*upper + 1) & 0xffff))
			continue;
		if (has_v2(cpu))
			cpu->status |= FLAG(index);
		if (cpu->select[index] & SELECT_INTERRUPT)
			cpu_raise(cpu, &cpu->pmi);
	}
	if ((counters & FLAG(IBS_COUNTER)) && cause)
		ibs_sample(cpu, cause);
}

static bool interrupted(struct cpu *cpu)
{
	/* A late interrupt, whose overflow is already served, freezes nothing. */
	if (cpu->status && (cpu->debugctl & DEBUGCTL_FREEZE_LBR))
		cpu->status |= STATUS_LBR_FROZEN;
	if (cpu->status && (cpu->debugctl & DEBUGCTL_FREEZE_COUNTERS))
		cpu->status |= STATUS_COUNTERS_FROZEN;
	return !has_v2(cpu);
}

const struct vendor amd_vendor = { reset, access_any, rdpmc, apply, overflow, interrupted };
