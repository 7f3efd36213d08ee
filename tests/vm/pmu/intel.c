// SPDX-License-Identifier: GPL-2.0-only
/* Intel's core PMU, versions 3 to 6: counters, global control, freezing and PERF_METRICS. */
#include "intel.h"

#define DEBUGCTL_LBR FLAG(0)
#define SELECT_V6_BITS (3ULL << 35 | 0xffULL << 40) /* accepted, and without effect */
#define ENABLE_METRICS FLAG(48)
#define MISC_ENABLE_FIXED (FLAG(7) | FLAG(11)) /* there is a PMU, and no branch trace store */

/* In the order of PERF_METRICS. */
static const signal_set metrics[] = {
	RETIRING,  BAD_SPECULATION,  FRONT_END,	    BACK_END,
	NOT_LIGHT, MISPREDICT_SLOTS, FETCH_LATENCY, MEMORY_BOUND,
};

static unsigned int version(const struct cpu *cpu)
{
	return BITS_OF(design_leaf(cpu->design, 0xa, 0).eax, 0, 8);
}

static bool adaptive_pebs(void)
{
	return config.part.capabilities & FLAG(14);
}

static u64 control_bits(const struct cpu *cpu)
{
	return LOW_BITS(cpu->design->counters) | LOW_BITS(cpu->design->fixed_counters) << 32 |
	       (cpu->design->metrics ? ENABLE_METRICS : 0);
}

static u64 status_bits(const struct cpu *cpu)
{
	return control_bits(cpu) | 7ULL << 61 | (version(cpu) >= 4 ? FLAG(55) | 7ULL << 58 : 0);
}

static void reset(struct cpu *cpu)
{
	struct counter *all = cpu->counters.all;
	unsigned int width = cpu->design->width;

	event_sum(&all[FIXED_COUNTER].formula, ONE(SIG_INSTRUCTIONS), 0, width);
	event_sum(&all[FIXED_COUNTER + 1].formula, ONE(SIG_SLOTS), EVENT_CYCLES, width);
	event_sum(&all[FIXED_COUNTER + 2].formula, ONE(SIG_SLOTS), EVENT_REFERENCE, width);
	event_sum(&all[SLOTS_COUNTER].formula, ONE(SIG_SLOTS), 0, width);
	for (unsigned int i = 0; i < cpu->design->metrics; i++)
		event_sum(&all[METRIC_COUNTER + i].formula, metrics[i], 0, width);
	cpu->global_control = LOW_BITS(cpu->design->counters);
	cpu->intel.misc_enable = FLAG(0) | MISC_ENABLE_FIXED;
}

static void choose_event(struct cpu *cpu, unsigned int index)
{
	struct formula *formula = &cpu->counters.all[index].formula;
	struct selection event = event_selection(cpu->select[index]);

	event.offcore =
		cpu->intel.offcore[event.code == 0xbb || event.code == 0x2b || event.umask == 2];
	event_formula(formula, cpu->design->events, &event, cpu->design->width);
	if (!event_may_use(cpu->design->events, &event, index))
		formula->count = 0;
}

/* A fixed counter's four control bits, as a selector would have them. */
static u64 selector(const struct cpu *cpu, unsigned int index)
{
	u64 control;

	if (index < FIXED_COUNTER)
		return cpu->select[index];
	control = cpu->intel.fixed_control >> 4 * (index - FIXED_COUNTER);
	return SELECT_ENABLE | (control & 1 ? SELECT_KERNEL : 0) | (control & 2 ? SELECT_USER : 0) |
	       (control & 8 ? SELECT_INTERRUPT : 0);
}

static void apply(struct cpu *cpu)
{
	u64 enabled = cpu->status & STATUS_COUNTERS_FROZEN ? 0 : cpu->global_control;
	bool architectural = config.part.lbr == LBR_ARCHITECTURAL;

	cpu_stop_counters(cpu);
	for (unsigned int i = 0; i < METRIC_COUNTER; i++) {
		if (!(enabled & global_bits(FLAG(i))) || !(selector(cpu, i) & SELECT_ENABLE))
			continue;
		cpu_run_counter(cpu, i, selector(cpu, i));
		if (pebs_armed(cpu, i))
			cpu->counters.precise |= FLAG(i);
	}
	cpu->counters.watched |= cpu->counters.precise;
	if ((enabled & ENABLE_METRICS) && (enabled & global_bits(FLAG(SLOTS_COUNTER)))) {
		for (unsigned int i = 0; i < cpu->design->metrics; i++)
			cpu_run_counter(cpu, METRIC_COUNTER + i,
					selector(cpu, SLOTS_COUNTER) & ~SELECT_INTERRUPT);
	}
	cpu->lbr.recording = !(cpu->status & STATUS_LBR_FROZEN) &&
			     ((architectural ? cpu->lbr.control : cpu->debugctl) & FLAG(0));
}

/* Each byte is a share of 255, since the register was last written. */
static u64 read_metrics(const struct cpu *cpu)
{
	const struct counter *hidden = &cpu->counters.all[METRIC_COUNTER];
	u64 slots = hidden[0].value + hidden[1].value + hidden[2].value + hidden[3].value;
	u64 value = 0, before = 0;

	for (unsigned int i = 0; slots && i < cpu->design->metrics; i++) {
		/* Rounding the running total makes the first four add up to 255. */
		u64 first = i < 4 ? before : 0;

		value |= ((first + hidden[i].value) * 255 / slots - first * 255 / slots) << 8 * i;
		before += hidden[i].value;
	}
	return value;
}

static enum msr_result access_metrics(struct cpu *cpu, struct msr *msr)
{
	u64 value = read_metrics(cpu), slots = cpu->counters.all[SLOTS_COUNTER].value;
	enum msr_result result =
		msr_plain(msr, &value, UINT64_MAX >> (64 - 8 * cpu->design->metrics));

	for (unsigned int i = 0; msr->write && result == MSR_DONE && i < cpu->design->metrics; i++)
		cpu->counters.all[METRIC_COUNTER + i].value =
			slots * BITS_OF(value, 8 * i, 8) / 255;
	return result;
}

static enum msr_result access_counter(struct cpu *cpu, struct msr *msr)
{
	struct counter *all = cpu->counters.all;
	unsigned int general = cpu->design->counters;

	if (within(msr->index, 0xc1, general)) {
		if (msr->write)
			msr->value = (u64)(int32_t)msr->value & COUNTER_MASK;
		return msr_plain(msr, &all[msr->index - 0xc1].value, COUNTER_MASK);
	}
	if (within(msr->index, 0x4c1, general))
		return msr_plain(msr, &all[msr->index - 0x4c1].value, COUNTER_MASK);
	if (within(msr->index, 0x309, cpu->design->fixed_counters))
		return msr_plain(msr, &all[FIXED_COUNTER + msr->index - 0x309].value, COUNTER_MASK);
	if (msr->index == 0x329 && cpu->design->metrics)
		return access_metrics(cpu, msr);
	return MSR_UNKNOWN;
}

static enum msr_result access_selector(struct cpu *cpu, struct msr *msr)
{
	u64 valid = LOW_BITS(32) | (adaptive_pebs() ? FLAG(34) : 0) |
		    (version(cpu) >= 6 ? SELECT_V6_BITS : 0);
	enum msr_result result = MSR_UNKNOWN;

	if (within(msr->index, 0x186, cpu->design->counters)) {
		result = msr_plain(msr, &cpu->select[msr->index - 0x186], valid);
		choose_event(cpu, msr->index - 0x186);
	} else if (within(msr->index, 0x1a6, 2)) {
		result = msr_plain(msr, &cpu->intel.offcore[msr->index - 0x1a6],
				   cpu->design->offcore_bits);
		for (unsigned int i = 0; i < cpu->design->counters; i++)
			choose_event(cpu, i);
	}
	return result;
}

static u64 in_use(const struct cpu *cpu)
{
	u64 bits = cpu->intel.pebs_enable ? FLAG(63) : 0;

	for (unsigned int i = 0; i < METRIC_COUNTER; i++) {
		if (selector(cpu, i) & (i < FIXED_COUNTER ? 0xff : SELECT_USER | SELECT_KERNEL))
			bits |= global_bits(FLAG(i));
		if (selector(cpu, i) & SELECT_INTERRUPT)
			bits |= FLAG(63);
	}
	return bits;
}

static enum msr_result access_control(struct cpu *cpu, struct msr *msr)
{
	u64 fixed = LOW_BITS(4 * cpu->design->fixed_counters);

	switch (msr->index) {
	case 0x1a0:
		msr->value |= MISC_ENABLE_FIXED;
		return msr_plain(msr, &cpu->intel.misc_enable, UINT64_MAX);
	case 0x1d9:
		if (config.part.lbr == LBR_ARCHITECTURAL)
			msr->value &= ~DEBUGCTL_LBR;
		return msr_plain(msr, &cpu->debugctl, 0x7fc3);
	case 0x345:
		return msr_read_only(msr, config.part.capabilities);
	case 0x38d:
		return msr_plain(msr, &cpu->intel.fixed_control,
				 fixed | (adaptive_pebs() ? (fixed & 0x1111) << 32 : 0));
	case 0x38e:
		return msr_read_only(msr, cpu->status);
	case 0x38f:
		return msr_plain(msr, &cpu->global_control, control_bits(cpu));
	case 0x390:
		return msr_change_bits(msr, &cpu->status, status_bits(cpu), false);
	case 0x391:
		return version(cpu) < 4
			       ? MSR_UNKNOWN
			       : msr_change_bits(msr, &cpu->status, status_bits(cpu), true);
	case 0x392:
		return version(cpu) < 4 ? MSR_UNKNOWN : msr_read_only(msr, in_use(cpu));
	default:
		return MSR_UNKNOWN;
	}
}

/* Version 6 gives each counter four addresses of its own. Returns the older address. */
static u32 older_address(const struct cpu *cpu, u32 index)
{
	unsigned int counter = index % 0x80 / 4;

	if (version(cpu) < 6)
		return index;
	if (within(index, 0x1900, 4 * cpu->design->counters) && index % 4 < 2)
		return (index % 4 ? 0x186 : 0x4c1) + counter;
	if (within(index, 0x1980, 4 * cpu->design->fixed_counters) && index % 4 == 0)
		return 0x309 + counter;
	return index;
}

static enum msr_result access_any(struct cpu *cpu, struct msr *msr)
{
	struct msr older = { older_address(cpu, msr->index), msr->write, msr->value };
	enum msr_result result = access_control(cpu, &older);

	if (result == MSR_UNKNOWN)
		result = access_counter(cpu, &older);
	if (result == MSR_UNKNOWN)
		result = access_selector(cpu, &older);
	if (result == MSR_UNKNOWN)
		result = pebs_access(cpu, &older);
	if (!msr->write)
		msr->value = older.value;
	return result;
}

static bool rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (index < cpu->design->counters)
		*value = cpu->counters.all[index].value;
	else if (within(index, FLAG(30), cpu->design->fixed_counters))
		*value = cpu->counters.all[FIXED_COUNTER + index - FLAG(30)].value;
	else if (index == FLAG(29) && cpu->design->metrics)
		*value = read_metrics(cpu);
	else
		return false;
	return true;
}

static void overflow(struct cpu *cpu, u32 counters, const struct retired *cause)
{
	u32 precise = cause ? counters & cpu->counters.precise : 0;
	u32 recorded = precise && pebs_record(cpu, precise, cause) ? precise : 0;

	for_each_bit(index, counters & LOW_BITS(METRIC_COUNTER)) {
		bool interrupts = selector(cpu, index) & SELECT_INTERRUPT;

		if (interrupts || !(recorded & FLAG(index)))
			cpu->status |= global_bits(FLAG(index));
		if (interrupts)
			cpu_raise(cpu, &cpu->pmi);
	}
}

/* Before version 4, freezing clears the enable bits, and software must set them again. */
static bool interrupted(struct cpu *cpu)
{
	bool in_status = version(cpu) >= 4;

	if (cpu->debugctl & DEBUGCTL_FREEZE_LBR) {
		if (in_status)
			cpu->status |= STATUS_LBR_FROZEN;
		else
			cpu->debugctl &= ~DEBUGCTL_LBR;
	}
	if (cpu->debugctl & DEBUGCTL_FREEZE_COUNTERS) {
		if (in_status)
			cpu->status |= STATUS_COUNTERS_FROZEN;
		else
			cpu->global_control = 0;
	}
	return true;
}

const struct vendor intel_vendor = { reset, access_any, rdpmc, apply, overflow, interrupted };
