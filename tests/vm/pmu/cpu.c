// SPDX-License-Identifier: GPL-2.0-only
/* What the Intel and AMD PMUs have in common. */
#include "cpu.h"

#define MAX_SKID 8
#define MAX_LATE_SKID 300
#define LATE_ONE_IN 64

u32 cpu_random(struct cpu *cpu, u32 limit)
{
	cpu->random = cpu->random * 6364136223846793005ULL + 2 * cpu->index + 1;
	return (cpu->random >> 33) % limit;
}

void cpu_raise(struct cpu *cpu, struct skid *interrupt)
{
	bool late = has_quirk(QUIRK_LATE_NMIS) || cpu_random(cpu, LATE_ONE_IN) == 0;
	int instructions = 1 + (int)cpu_random(cpu, late ? MAX_LATE_SKID : MAX_SKID);

	if (!interrupt->pending)
		*interrupt = (struct skid){ .pending = true, .instructions = instructions };
}

void cpu_stop_counters(struct cpu *cpu)
{
	cpu->counters.in_user = 0;
	cpu->counters.in_kernel = 0;
	cpu->counters.watched = 0;
	cpu->counters.precise = 0;
}

void cpu_run_counter(struct cpu *cpu, unsigned int index, u64 selector)
{
	if (selector & SELECT_USER)
		cpu->counters.in_user |= FLAG(index);
	if (selector & SELECT_KERNEL)
		cpu->counters.in_kernel |= FLAG(index);
	if (selector & SELECT_INTERRUPT)
		cpu->counters.watched |= FLAG(index);
}
