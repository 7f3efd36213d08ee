// SPDX-License-Identifier: GPL-2.0-only
/* Makes CPUID describe the part's PMU. The instruction set stays what the emulator can run. */
#include "machine.h"

static void add_features(const struct design *design, struct cpuid_leaf *leaf, u32 subleaf)
{
	const struct part *part = &config.part;

	if (leaf->leaf == 1 && !part->amd) {
		leaf->ecx |= FLAG(2) | FLAG(15); /* 64-bit DS area, PERF_CAPABILITIES */
		leaf->edx |= FLAG(21);		 /* debug store */
	} else if (leaf->leaf == 6) {
		leaf->ecx |= FLAG(0); /* APERF and MPERF */
	} else if (leaf->leaf == 7 && subleaf == 0) {
		leaf->eax = 1;
		leaf->edx |= (design_leaf(design, 0x1a, 0).eax ? FLAG(15) : 0) |
			     (part->lbr == LBR_ARCHITECTURAL ? FLAG(19) : 0);
	} else if (leaf->leaf == 7 && subleaf == 1) {
		leaf->eax |= design_leaf(design, 0x23, 0).eax ? FLAG(8) : 0;
	} else if (leaf->leaf == 0x80000001 && part->amd) {
		/* Extended APIC, IBS, topology, and core, fabric and L3 counters. */
		leaf->ecx |= FLAG(3) | FLAG(10) | FLAG(22) | FLAG(23) | FLAG(24) | FLAG(28);
	} else if (leaf->leaf == 0x80000007 && part->amd) {
		leaf->edx |= FLAG(14); /* RAPL */
	}
}

void machine_cpuid(const struct cpu *cpu, struct cpuid_leaf *leaf, u32 subleaf)
{
	switch (leaf->leaf) {
	case 0x80000001:
		leaf->eax = config.part.amd ? config.part.signature : 0;
		break;
	case 1:
		leaf->eax = config.part.signature;
		break;
	case 0x80000007:
		leaf->edx |= FLAG(8); /* the TSC is invariant */
		break;
	case 0x23:
		*leaf = design_leaf(cpu->design, leaf->leaf, subleaf);
		break;
	case 0xa:
	case 0x1a:
	case 0x1c:
	case 0x8000001b:
	case 0x80000022:
		*leaf = design_leaf(cpu->design, leaf->leaf, 0);
		break;
	default:
		break;
	}
	if (!has_quirk(QUIRK_NO_PMU))
		add_features(cpu->design, leaf, subleaf);
}
