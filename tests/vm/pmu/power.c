// SPDX-License-Identifier: GPL-2.0-only
/* Derives frequency and energy from the time that each CPU spends awake. */
#include "power.h"

#include "clock.h"
#include "parts.h"

/* A watt is a nanojoule a nanosecond. */
#define IDLE_WATTS 5
#define CORE_WATTS 10
#define DRAM_WATTS 1
#define DRAM_LINE_NANOJOULES 500

/* The counters start this far short of wrapping, so that a driver soon meets a wrap. */
#define JOULES_TO_WRAP 200

static unsigned int unit_bits(void)
{
	return config.part.amd ? 16 : 14;
}

static enum msr_result energy(struct msr *msr, u64 nanojoules)
{
	u64 units = (nanojoules / 1000 << unit_bits()) / 1000000;

	return msr_read_only(msr, (u32)(units - ((u64)JOULES_TO_WRAP << unit_bits())));
}

static u64 cores_nanojoules(void)
{
	u64 sum = 0;

	for (unsigned int cpu = 0; cpu < config.cpus; cpu++)
		sum += CORE_WATTS * clock_awake_ns(cpu);
	return sum;
}

static u64 dram_nanojoules(void)
{
	u64 sum = DRAM_WATTS * clock_ns();

	for (unsigned int i = 0; i < L3_SLICES; i++)
		sum += DRAM_LINE_NANOJOULES *
		       (cache_traffic[i].dram_reads + cache_traffic[i].dram_writes);
	return sum;
}

enum msr_result power_access(unsigned int cpu, struct msr *msr)
{
	bool amd = config.part.amd;

	if (msr->index == 0xe7)
		return msr_read_only(msr, clock_reference_cycles(clock_awake_ns(cpu)));
	if (msr->index == 0xe8)
		return msr_read_only(msr, clock_core_cycles(clock_awake_ns(cpu)));
	if (msr->index == (amd ? 0xc0010299 : 0x606))
		return msr_read_only(msr, 0xa0003 | unit_bits() << 8);
	if (msr->index == (amd ? 0xc001029b : 0x611))
		return energy(msr, IDLE_WATTS * clock_ns() + cores_nanojoules());
	if (msr->index == (amd ? 0xc001029a : 0x639))
		return energy(msr, amd ? CORE_WATTS * clock_awake_ns(cpu) : cores_nanojoules());
	if (msr->index == 0x619 && !amd)
		return energy(msr, dram_nanojoules());
	return MSR_UNKNOWN;
}
