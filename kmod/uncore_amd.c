// SPDX-License-Identifier: GPL-2.0-only
/* AMD's L3, data fabric and memory controller counters, from CPUID. */
#include <asm/cpufeature.h>

#include "uncore_unit.h"

#define ENABLE BIT_ULL(22)
#define LAYOUT(base) \
	.boxes = 1, .width = 48, .select = (base), .count = (base) + 1, .counter_step = 2

static struct pmuscope_unit_layout find_l3(void)
{
	return (struct pmuscope_unit_layout){
		LAYOUT(0xc0010230),
		.counters = boot_cpu_has(X86_FEATURE_PERFCTR_LLC) ? 6 : 0,
		.config_bits = 0xffff,
		.enable = ENABLE,
		/* Every slice, core and thread. */
		.forced = boot_cpu_data.x86 == 0x17 ? GENMASK_ULL(51, 48) | GENMASK_ULL(63, 56)
						    : GENMASK_ULL(47, 46) | GENMASK_ULL(57, 56),
		.per_cache = true,
	};
}

static struct pmuscope_unit_layout find_fabric(bool v2, u32 sizes)
{
	/* Zen 1 packages of several dies have a fabric in each, and one alone would mislead. */
	bool one_die = !boot_cpu_has(X86_FEATURE_TOPOEXT) || !(cpuid_ecx(0x8000001e) >> 8 & 7);

	return (struct pmuscope_unit_layout){
		LAYOUT(0xc0010240),
		.counters = !boot_cpu_has(X86_FEATURE_PERFCTR_NB) || !one_die ? 0
			    : v2					      ? sizes >> 10 & 0x3f
									      : 4,
		.config_bits = 0xffff | (v2 ? GENMASK_ULL(27, 24) | GENMASK_ULL(37, 32)
					    : GENMASK_ULL(35, 32) | GENMASK_ULL(60, 59)),
		.enable = ENABLE,
	};
}

static struct pmuscope_unit_layout find_memory_controllers(u32 sizes, u32 channels)
{
	struct pmuscope_unit_layout unit = { LAYOUT(0xc0010800), .config_bits = 0x3ff,
					     .enable = BIT_ULL(31), .saturates = true };
	u32 total = sizes >> 16 & 0x3f;

	unit.boxes = hweight32(channels);
	/* Some parts report counters that do not divide among their channels; whose are they? */
	if (unit.boxes && total % unit.boxes == 0)
		unit.counters = total / unit.boxes;
	unit.box_step = unit.counters * unit.counter_step;
	return unit;
}

void pmuscope_uncore_find_amd(struct pmuscope_unit_layout units[PMUSCOPE_UNITS])
{
	u32 features = 0, sizes = 0, channels = 0, edx;

	if (cpuid_eax(0x80000000) >= 0x80000022)
		cpuid(0x80000022, &features, &sizes, &channels, &edx);
	units[PMUSCOPE_UNIT_L3] = find_l3();
	units[PMUSCOPE_UNIT_DF] = find_fabric(features & BIT(0), sizes);
	units[PMUSCOPE_UNIT_UMC] = find_memory_controllers(sizes, channels);
}
