// SPDX-License-Identifier: GPL-2.0-only
/* Entry 0 is the newest. Each has a source and a target, with flags in their top bits. */
#include "amd_lbr.h"

#include "msr.h"
#include "sample.h"

#define SELECT 0xc000010e
#define DEBUG_EXTENSION 0xc000010f
#define DEBUG_EXTENSION_LBR BIT_ULL(6)
#define FROM(entry) (0xc0010300 + 2 * (entry))
#define TO(entry) (FROM(entry) + 1)

#define TO_VALID BIT_ULL(63)
#define TO_BOGUS BIT_ULL(61) /* erratum 1452 */

static u64 *read(struct pmuscope_cpu *cpu, const void *data, u64 *out)
{
	u32 branches = cpu->config->branches, sign = boot_cpu_data.x86_virt_bits - 1;

	for (u32 i = 0; i < cpu->caps.branch_depth; i++) {
		u64 to = msr_read(TO(i)), from;

		/* Not valid means on a wrong path, or emptied. */
		if ((to & (TO_VALID | TO_BOGUS)) != TO_VALID)
			continue;
		from = msr_read(FROM(i));
		out = pmuscope_sample_branch(branches, out, sign_extend64(from, sign),
					     sign_extend64(to, sign), BRANCH_FLAGS(from >> 63));
	}
	return out;
}

static bool works(void)
{
	return msr_holds(SELECT, BRANCH_KERNEL);
}

static void enter(struct pmuscope_cpu *cpu)
{
	pmuscope_cpu_borrow(cpu, SELECT);
	pmuscope_cpu_borrow(cpu, DEBUG_EXTENSION);
	msr_write(SELECT, ~pmuscope_pmu_branch_filter(cpu->config->branches) & BRANCH_ALL);
	if (cpu->caps.features & PMUSCOPE_FEATURE_BRANCH_KERNEL)
		msr_change(DEBUGCTL, 0, DEBUGCTL_FREEZE_LBR);
	msr_change(DEBUG_EXTENSION, 0, DEBUG_EXTENSION_LBR);
}

/* Recording stops meanwhile if it would take this loop's branches and shift the entries. */
static void forget(struct pmuscope_cpu *cpu)
{
	bool records_us = cpu->config->branches & PERF_SAMPLE_BRANCH_KERNEL;
	u64 extension = records_us ? msr_read(DEBUG_EXTENSION) : 0;

	if (records_us)
		msr_write(DEBUG_EXTENSION, extension & ~DEBUG_EXTENSION_LBR);
	for (u32 i = 0; i < cpu->caps.branch_depth; i++)
		msr_write(TO(i), 0);
	if (records_us)
		msr_write(DEBUG_EXTENSION, extension);
}

static const struct pmuscope_lbr lbr = {
	.works = works, .enter = enter, .forget = forget, .read = read
};

void pmuscope_amd_lbr_probe(struct pmuscope_caps *caps, u32 features, u32 sizes)
{
	u32 depth = min_t(u32, sizes >> 4 & 0x3f, MAX_BRANCH_DEPTH);

	if (caps->version < 2 || !(features & BIT(1)) || !depth || !msr_exists(SELECT) ||
	    !msr_exists(TO(depth - 1)))
		return;
	caps->lbr = &lbr;
	caps->branch_depth = depth;
	/* Many Zen 4 parts cannot freeze, and there the NMI's own branches push the rest out. */
	if (features & BIT(2))
		caps->features |= PMUSCOPE_FEATURE_BRANCH_KERNEL;
}
