// SPDX-License-Identifier: GPL-2.0-only
/*
 * The model-specific stack is a ring with a top-of-stack pointer, and the architectural one has
 * its newest entry first. In both, an empty source marks the end of what belongs to this task.
 */
#include "intel_lbr.h"

#include <asm/cpufeature.h>

#include "msr.h"
#include "sample.h"

#define RING_SELECT 0x1c8
#define RING_TOP 0x1c9
#define RING_FROM 0x680
#define RING_TO 0x6c0
#define RING_INFO 0xdc0
#define RING_CALL_STACK BIT_ULL(9)

#define ARCH_CONTROL 0x14ce
#define ARCH_DEPTH 0x14cf
#define ARCH_INFO 0x1200
#define ARCH_FROM 0x1500
#define ARCH_TO 0x1600
#define ARCH_ENABLE BIT_ULL(0)
#define ARCH_CALL_STACK BIT_ULL(3)

/* In the top byte of an architectural info register. */
#define INFO_MISPREDICTED BIT(7)
#define INFO_CYCLES_VALID BIT(4)
#define INFO_TYPE GENMASK(3, 0)
#define BRANCH_CYCLES (0xffffU << BRANCH_CYCLES_SHIFT)

/* The formats of PERF_CAPABILITIES. Those without an info register keep flags in the addresses. */
enum {
	FORMAT_FLAG = 3,
	FORMAT_FLAGS_TSX,
	FORMAT_INFO,
	FORMAT_CYCLES_IN_TO,
	FORMAT_INFO_NO_TSX,
	FORMAT_ARCH
};

#define FROM_ABORT BIT_ULL(61)

static bool keeps_call_stack(const struct pmuscope_cpu *cpu)
{
	return cpu->config->branches & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* A frozen stack would miss the calls and returns until the handler, and be wrong ever after. */
static u64 freeze_bit(const struct pmuscope_cpu *cpu)
{
	return keeps_call_stack(cpu) ? 0 : DEBUGCTL_FREEZE_LBR;
}

static __always_inline u64 ring_flags(u64 info)
{
	return BRANCH_FLAGS(info >> 63) | (info & 0xffff) << BRANCH_CYCLES_SHIFT;
}

/* The flags for each top byte, with ones where its cycles count. */
static u32 arch_table[256] __read_mostly;

static void fill_arch_table(void)
{
	static const u8 types[16] = { PERF_BR_COND,	PERF_BR_IND,  PERF_BR_UNCOND,
				      PERF_BR_IND_CALL, PERF_BR_CALL, PERF_BR_RET };

	for (u32 top = 0; top < ARRAY_SIZE(arch_table); top++)
		WRITE_ONCE(arch_table[top], BRANCH_FLAGS(top & INFO_MISPREDICTED) |
						    (top & INFO_CYCLES_VALID ? BRANCH_CYCLES : 0) |
						    types[top & INFO_TYPE] << BRANCH_TYPE_SHIFT);
}

static __always_inline u64 arch_flags(u64 info)
{
	return ((u32)info << BRANCH_CYCLES_SHIFT | ~BRANCH_CYCLES) & arch_table[info >> 56];
}

static u64 *ring_read_with_info(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	u32 depth = cpu->caps.branch_depth, top = msr_read(RING_TOP);
	u32 branches = cpu->config->branches;

	for (u32 i = 0; i < depth; i++) {
		u32 at = (top - i) & (depth - 1);
		u64 from = msr_read(RING_FROM + at);

		if (!from)
			break;
		out = pmuscope_sample_branch(branches, out, from, msr_read(RING_TO + at),
					     ring_flags(msr_read(RING_INFO + at)));
	}
	return out;
}

static u64 *ring_read_without_info(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	u32 depth = cpu->caps.branch_depth, top = msr_read(RING_TOP);
	u8 format = cpu->caps.lbr_format;

	for (u32 i = 0; i < depth; i++) {
		u32 at = (top - i) & (depth - 1);
		u64 from = msr_read(RING_FROM + at), to, info;

		if (!from)
			break;
		/* An abort is no branch, and Haswell records each one twice. */
		if (format == FORMAT_FLAGS_TSX && from & FROM_ABORT)
			continue;
		to = msr_read(RING_TO + at);
		info = (from & BIT_ULL(63)) | (format == FORMAT_CYCLES_IN_TO ? to >> 48 : 0);
		out = pmuscope_sample_branch(cpu->config->branches, out, sign_extend64(from, 47),
					     sign_extend64(to, 47), ring_flags(info));
	}
	return out;
}

static bool ring_works(void)
{
	return msr_holds(RING_SELECT, BRANCH_KERNEL) && msr_holds(RING_TO, 0x1000);
}

static void ring_enter(struct pmuscope_cpu *cpu)
{
	u64 suppressed = ~pmuscope_pmu_branch_filter(cpu->config->branches) & BRANCH_ALL;

	pmuscope_cpu_borrow(cpu, RING_SELECT);
	msr_write(RING_SELECT, suppressed | (keeps_call_stack(cpu) ? RING_CALL_STACK : 0));
	msr_change(DEBUGCTL, DEBUGCTL_FREEZE_LBR, DEBUGCTL_LBR | freeze_bit(cpu));
}

/* Reading stops at the emptied entry, and new branches reach it only after all the older ones. */
static void ring_forget(struct pmuscope_cpu *cpu)
{
	msr_write(RING_FROM + (msr_read(RING_TOP) & (cpu->caps.branch_depth - 1)), 0);
}

/* Returns move the top backwards, past an emptied entry, so here all must be written. */
static void ring_restore(struct pmuscope_cpu *cpu, const u64 *entries, u32 count)
{
	u32 depth = cpu->caps.branch_depth, top = msr_read(RING_TOP);

	for (u32 i = 0; i < depth; i++, entries += 3) {
		u32 at = (top - i) & (depth - 1);

		msr_write(RING_FROM + at, i < count ? entries[0] : 0);
		if (i < count)
			msr_write(RING_TO + at, entries[1]);
	}
}

static u64 *arch_read(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	u32 branches = cpu->config->branches, depth = cpu->caps.branch_depth;

	for (u32 i = 0; i < depth; i++) {
		u64 from = msr_read(ARCH_FROM + i);

		if (!from)
			break;
		out = pmuscope_sample_branch(branches, out, from, msr_read(ARCH_TO + i),
					     arch_flags(msr_read(ARCH_INFO + i)));
	}
	return out;
}

static __always_inline u64 *read_copy(struct pmuscope_cpu *cpu, const u64 *entry, u64 *out,
				      bool arch)
{
	const u64 *end = entry + 3 * cpu->caps.branch_depth;
	u32 branches = cpu->config->branches;

	for (; entry < end && entry[0]; entry += 3)
		out = pmuscope_sample_branch(branches, out, entry[0], entry[1],
					     arch ? arch_flags(entry[2]) : ring_flags(entry[2]));
	return out;
}

/* A loop for each format keeps the choice out of it. */
u64 *pmuscope_intel_lbr_read_copy(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	return cpu->caps.lbr_format == FORMAT_ARCH ? read_copy(cpu, data, out, true)
						   : read_copy(cpu, data, out, false);
}

static bool arch_works(void)
{
	return msr_holds(ARCH_TO, 0x1000);
}

/* Writing the depth empties the stack. */
static void arch_forget(struct pmuscope_cpu *cpu)
{
	msr_write(ARCH_DEPTH, cpu->caps.branch_depth);
}

static void arch_enter(struct pmuscope_cpu *cpu)
{
	/* The control bit for each bit of LBR_SELECT. */
	static const u8 positions[] = { 1, 2, 16, 19, 20, 21, 18, 17, 22 };
	u64 control = ARCH_ENABLE | (keeps_call_stack(cpu) ? ARCH_CALL_STACK : 0);

	for_each_bit(bit, pmuscope_pmu_branch_filter(cpu->config->branches))
		control |= BIT_ULL(positions[bit]);
	pmuscope_cpu_borrow(cpu, ARCH_DEPTH);
	pmuscope_cpu_borrow(cpu, ARCH_CONTROL);
	arch_forget(cpu);
	msr_change(DEBUGCTL, DEBUGCTL_FREEZE_LBR, freeze_bit(cpu));
	msr_write(ARCH_CONTROL, control);
}

static void arch_restore(struct pmuscope_cpu *cpu, const u64 *entries, u32 count)
{
	arch_forget(cpu);
	for (u32 i = 0; i < count; i++, entries += 3) {
		msr_write(ARCH_FROM + i, entries[0]);
		msr_write(ARCH_TO + i, entries[1]);
	}
}

#define RING_LBR(reader)                                                         \
	{                                                                        \
		.works = ring_works, .enter = ring_enter, .forget = ring_forget, \
		.restore = ring_restore, .read = (reader)                        \
	}

static const struct pmuscope_lbr ring_with_info = RING_LBR(ring_read_with_info);
static const struct pmuscope_lbr ring_without_info = RING_LBR(ring_read_without_info);
static const struct pmuscope_lbr arch = {
	.works = arch_works,
	.enter = arch_enter,
	.forget = arch_forget,
	.restore = arch_restore,
	.read = arch_read,
};

static void probe_arch(struct pmuscope_caps *caps)
{
	u32 depths, filters, fields, edx;

	cpuid_count(0x1c, 0, &depths, &filters, &fields, &edx);
	depths &= BIT(MAX_BRANCH_DEPTH / 8) - 1;
	/* Records are of no use without the privilege and kind filters and the mispredict flag. */
	if (!depths || (filters & 3) != 3 || !(fields & BIT(0)) || !msr_exists(ARCH_CONTROL))
		return;
	fill_arch_table();
	caps->lbr = &arch;
	caps->lbr_format = FORMAT_ARCH;
	caps->branch_depth = 8 * fls(depths);
	caps->features |= (filters & BIT(2) ? PMUSCOPE_FEATURE_CALL_STACK : 0) |
			  (fields & BIT(1) ? PMUSCOPE_FEATURE_BRANCH_CYCLES : 0) |
			  (fields & BIT(2) ? PMUSCOPE_FEATURE_BRANCH_TYPE : 0);
}

static void probe_ring(struct pmuscope_caps *caps, u8 format)
{
	bool info = format == FORMAT_INFO || format == FORMAT_INFO_NO_TSX;
	u32 depth = format >= FORMAT_INFO ? 32 : 16;

	if (format < FORMAT_FLAG || format >= FORMAT_ARCH || !msr_exists(RING_SELECT) ||
	    !msr_exists(RING_TOP) || !msr_exists((info ? RING_INFO : RING_TO) + depth - 1))
		return;
	caps->lbr = info ? &ring_with_info : &ring_without_info;
	caps->lbr_format = format;
	caps->branch_depth = depth;
	caps->features |= (format >= FORMAT_FLAGS_TSX ? PMUSCOPE_FEATURE_CALL_STACK : 0) |
			  (format >= FORMAT_INFO ? PMUSCOPE_FEATURE_BRANCH_CYCLES : 0);
}

void pmuscope_intel_lbr_probe(struct pmuscope_caps *caps, u64 capabilities)
{
	if (boot_cpu_has(X86_FEATURE_ARCH_LBR))
		probe_arch(caps);
	else
		probe_ring(caps, capabilities & 0x3f);
	if (caps->lbr)
		caps->features |= PMUSCOPE_FEATURE_BRANCH_KERNEL;
}
