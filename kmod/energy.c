// SPDX-License-Identifier: GPL-2.0-only
/* The counters are 32 bits wide, in units of a power of two of a joule. */
#include "energy.h"

#include <asm/processor.h>
#include <linux/math64.h>
#include <pmuscope/netlink.h>

#include "msr.h"

#define INTEL_UNIT 0x606
#define AMD_UNIT 0xc0010299
#define MICROJOULES 1000000

static struct {
	u32 msr;
	u32 shift;
} domains[PMUSCOPE_ENERGIES];

/* Servers from Haswell to Ice Lake count DRAM in a unit of their own. */
static bool has_fixed_dram_unit(void)
{
	static const u8 models[] = { 0x3f, 0x4f, 0x56, 0x55, 0x57, 0x85, 0x6a, 0x6c };

	return boot_cpu_data.x86 == 6 && memchr(models, boot_cpu_data.x86_model, sizeof(models));
}

void pmuscope_energy_init(void)
{
	/* AMD counts cores one by one, which no single CPU can read, and DRAM not at all. */
	static const u32 amd[PMUSCOPE_ENERGIES] = { 0xc001029b },
			 intel[PMUSCOPE_ENERGIES] = { 0x611, 0x639, 0x619 };
	bool is_amd = boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
	u32 shift = msr_read(is_amd ? AMD_UNIT : INTEL_UNIT) >> 8 & 0x1f;

	for (int i = 0; shift && i < PMUSCOPE_ENERGIES; i++) {
		u32 msr = is_amd ? amd[i] : intel[i];

		/* One that the platform does not feed stays at zero. */
		if (msr && (u32)msr_read(msr))
			domains[i].msr = msr;
		domains[i].shift = i == PMUSCOPE_ENERGY_DRAM && has_fixed_dram_unit() ? 16 : shift;
	}
}

u8 pmuscope_energy_domains(void)
{
	u8 present = 0;

	for (int i = 0; i < PMUSCOPE_ENERGIES; i++)
		present |= domains[i].msr ? BIT(i) : 0;
	return present;
}

u64 pmuscope_energy_begin(u32 domain)
{
	return (u32)msr_read(domains[domain].msr);
}

/* The state is the counter widened to 64 bits, so that rounding does not add up. */
u64 pmuscope_energy_take(u32 domain, u64 *state)
{
	u64 before = mul_u64_u32_shr(*state, MICROJOULES, domains[domain].shift);

	*state += (u32)(msr_read(domains[domain].msr) - *state);
	return mul_u64_u32_shr(*state, MICROJOULES, domains[domain].shift) - before;
}
