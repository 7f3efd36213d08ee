// SPDX-License-Identifier: GPL-2.0-only
/* AMD's instruction-based sampling of ops. Fetch sampling has its registers, but never fires. */
#include "amd.h"

#define OP_ENABLE FLAG(17)
#define OP_VALID FLAG(18)
#define OP_COUNT_OPS FLAG(19)
#define OP_L3_MISS_ONLY FLAG(16)
#define COUNT_BITS 27
#define COUNT_FIELD (LOW_BITS(COUNT_BITS) << 32)
/* The op is tagged a little after the period ends, which keeps samples out of step with loops. */
#define MAX_TAG_DELAY 64

enum {
	RIP,
	DATA,
	DATA2,
	DATA3,
	LINEAR,
	PHYSICAL
};

static bool has_zen4_extensions(const struct cpu *cpu)
{
	return design_leaf(cpu->design, 0x8000001b, 0).eax & FLAG(11);
}

static u64 period(u64 control)
{
	return BITS_OF(control, 0, 16) << 4 | (control & LOW_BITS(7) << 20);
}

static bool counting(const struct ibs_registers *ibs)
{
	return (ibs->op_control & (OP_ENABLE | OP_VALID)) == OP_ENABLE;
}

static void start_period(struct cpu *cpu, u64 count)
{
	struct counter *counter = &cpu->counters.all[IBS_COUNTER];
	u64 length = period(cpu->ibs.op_control);

	if (cpu->ibs.op_control & OP_COUNT_OPS)
		event_sum(&counter->formula, RETIRING, 0, cpu->design->width);
	else
		event_sum(&counter->formula, ONE(SIG_SLOTS), EVENT_CYCLES, cpu->design->width);
	cpu->ibs.tag_delay = 1 + cpu_random(cpu, MAX_TAG_DELAY);
	counter->value =
		FLAG(COUNTER_BITS) - (length - smaller(count, length)) - cpu->ibs.tag_delay;
}

static enum msr_result access_op_control(struct cpu *cpu, struct msr *msr)
{
	struct ibs_registers *ibs = &cpu->ibs;
	u64 valid = (LOW_BITS(27) & ~OP_L3_MISS_ONLY) | COUNT_FIELD;
	enum msr_result result;

	if (counting(ibs)) {
		u64 left = FLAG(COUNTER_BITS) - cpu->counters.all[IBS_COUNTER].value;
		u64 length = period(ibs->op_control);

		left -= smaller(left, ibs->tag_delay);
		ibs->op_control =
			(ibs->op_control & ~COUNT_FIELD) | (length - smaller(left, length)) << 32;
	}
	result = msr_plain(msr, &ibs->op_control,
			   valid | (has_zen4_extensions(cpu) ? OP_L3_MISS_ONLY : 0));
	if (msr->write && result == MSR_DONE)
		start_period(cpu, BITS_OF(ibs->op_control, 32, COUNT_BITS));
	return result;
}

enum msr_result ibs_access(struct cpu *cpu, struct msr *msr)
{
	struct ibs_registers *ibs = &cpu->ibs;
	u64 unused = 0;

	if (within(msr->index, 0xc0011034, COUNT_OF(ibs->op_sample)))
		return msr_plain(msr, &ibs->op_sample[msr->index - 0xc0011034], UINT64_MAX);
	switch (msr->index) {
	case 0xc0011030:
		return msr_plain(msr, &ibs->fetch_control, LOW_BITS(62));
	case 0xc0011031:
	case 0xc0011032:
	case 0xc001103c:
		return msr_plain(msr, &unused, UINT64_MAX);
	case 0xc0011033:
		return access_op_control(cpu, msr);
	case 0xc001103a:
		return msr_read_only(msr, FLAG(8) | IBS_LVT);
	case 0xc001103b:
		return msr_plain(msr, &ibs->branch_target, UINT64_MAX);
	default:
		return MSR_UNKNOWN;
	}
}

void ibs_apply(struct cpu *cpu)
{
	if (!counting(&cpu->ibs))
		return;
	cpu_run_counter(cpu, IBS_COUNTER, SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT);
	cpu->counters.precise |= FLAG(IBS_COUNTER);
}

static u64 branch_bits(const struct branch *branch)
{
	if (!branch)
		return 0;
	return FLAG(37) | (branch->mispredicted ? FLAG(36) : 0) |
	       (branch->kind != BRANCH_NOT_TAKEN ? FLAG(35) : 0) |
	       (branch->kind == BRANCH_RETURN ? FLAG(34) : 0) |
	       (branch->fused_bytes ? FLAG(39) : 0);
}

/* All cores share one L3, so another core's cache is always "local"; bit 5 is clear if it was
 * dirty. */
static u64 data_source(const struct cpu *cpu, enum level level)
{
	if (level <= LEVEL_L2)
		return 0;
	if (level == LEVEL_DRAM)
		return 3;
	return (has_zen4_extensions(cpu) ? 1 : 2) | (level == LEVEL_MODIFIED ? 0 : FLAG(5));
}

static void describe_access(struct cpu *cpu, const struct op *op)
{
	bool loads = op->flags & OP_LOAD;
	const struct access *access = loads ? &cpu->core.load : &cpu->core.store;
	enum level level = access->lookup.level;
	u64 *sample = cpu->ibs.op_sample;

	sample[DATA2] = loads ? data_source(cpu, level) : 0;
	sample[DATA3] =
		BITS_OF(op->flags, 0, 2) | (access->lookup.page_walk ? 3 << 2 : 0) |
		(level != LEVEL_L1 ? FLAG(7) : 0) | (level == LEVEL_FILLING ? FLAG(16) : 0) |
		(op->flags & OP_LOCKED ? FLAG(15) : 0) |
		(access->physical ? FLAG(17) | FLAG(18) : 0) | (level > LEVEL_L2 ? FLAG(20) : 0) |
		(u64)__builtin_ffs(op->access_bytes) << 22;
	if (loads && level != LEVEL_L1)
		sample[DATA3] |= FLAG(26) | (u64)access->latency << 32;
	sample[LINEAR] = access->virtual;
	sample[PHYSICAL] = access->physical;
}

void ibs_sample(struct cpu *cpu, const struct retired *cause)
{
	struct ibs_registers *ibs = &cpu->ibs;
	const struct op *op = cause->op;
	u64 now = cpu->core.signals[SIG_SLOTS];
	u64 waiting = larger(cpu->core.completion, now) - now;
	u64 tag_to_retire = (cause->slots + waiting) / cpu->design->width + 1;

	ibs->op_sample[RIP] = cause->ip;
	ibs->op_sample[DATA] = 1 | smaller(tag_to_retire, 0xffff) << 16 |
			       branch_bits(cause->branch) |
			       (op->uops >= MICROCODE_UOPS ? FLAG(40) : 0);
	ibs->op_sample[DATA2] = 0;
	ibs->op_sample[DATA3] = 0;
	if (op->flags & (OP_LOAD | OP_STORE))
		describe_access(cpu, op);
	ibs->branch_target = cause->branch ? cause->branch->to : 0;
	if ((ibs->op_control & OP_L3_MISS_ONLY) && ibs->op_sample[DATA2] != 3) {
		start_period(cpu, 0);
		return;
	}
	ibs->op_control = (ibs->op_control & ~COUNT_FIELD) | OP_VALID;
	cpu_raise(cpu, &ibs->interrupt);
}
