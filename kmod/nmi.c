// SPDX-License-Identifier: GPL-2.0-only
/*
 * NMIs carry no source, and ours can arrive after their overflow has been serviced or cancelled.
 * Such strays are claimed last, when no other handler wanted the NMI, and only with an excuse.
 * Both handlers stay for the module's life, because a stray can outlive its capture.
 */
#include "nmi.h"

#include <asm/nmi.h>
#include <asm/tsc.h>
#include <linux/delay.h>

#include "cpu.h"
#include "period.h"

/* The longest delay that AMD's interrupts are known to have. */
#define EXPECT_MS 100
#define MAX_EXPECTED 4
/* Someone else's NMI may find our overflow first; ours then follows within this. */
#define GRACE_US 10
/* One that strikes before the interrupted code has moved is back to back with ours. */
#define BACK_TO_BACK_US 200

struct excuse {
	u64 serviced_at;
	unsigned long serviced_ip;
	u64 expires;
	unsigned int expected;
};

static DEFINE_PER_CPU(struct excuse, excuses);

void pmuscope_nmi_expect(unsigned int count)
{
	struct excuse *excuse = this_cpu_ptr(&excuses);
	u64 now = rdtsc();

	if (now < excuse->expires)
		count += excuse->expected;
	WRITE_ONCE(excuse->expires, now + (u64)EXPECT_MS * tsc_khz);
	WRITE_ONCE(excuse->expected, min_t(unsigned int, count, MAX_EXPECTED));
	barrier();
}

static int handle_overflows(unsigned int type, struct pt_regs *regs)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);
	int serviced;
	u64 entry;

	if (!cpu || !cpu->config->ring_size || unlikely(cpu->state & PMUSCOPE_STATE_STORM))
		return NMI_DONE;
	entry = rdtsc();
	cpu->nmis++;
	serviced = pmuscope_pmu->interrupt(cpu, regs);
	if (!serviced)
		return NMI_DONE;
	if (unlikely(serviced > 1))
		pmuscope_nmi_expect(serviced - 1);
	pmuscope_period_charge(cpu, entry);
	this_cpu_write(excuses.serviced_at, cpu->budget.last_exit);
	this_cpu_write(excuses.serviced_ip, regs->ip);
	if (unlikely(cpu->state & PMUSCOPE_STATE_STORM))
		pmuscope_nmi_expect(MAX_EXPECTED);
	return NMI_HANDLED;
}

static int handle_stray(unsigned int type, struct pt_regs *regs)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);
	struct excuse *excuse = this_cpu_ptr(&excuses);
	bool sampling = cpu && !(cpu->state & PMUSCOPE_STATE_STORM);
	/* Intel masks the counters' interrupt as it delivers one, which proves the source. */
	bool ours = sampling && apic->read(APIC_LVTPC) & APIC_LVT_MASKED;
	u32 grace_us = regs->ip == excuse->serviced_ip ? BACK_TO_BACK_US : GRACE_US;
	u64 now = rdtsc();

	if (excuse->expected && now < excuse->expires) {
		excuse->expected--;
		ours = true;
	} else if (now - excuse->serviced_at < tsc_khz / 1000 * grace_us) {
		ours = true;
	}
	/* Rome's erratum 1215: after deep sleep an IBS interrupt can come without its valid bit. */
	if (sampling && cpu->slots[PMUSCOPE_SLOT_IBS] && boot_cpu_data.x86 == 0x17)
		ours = true;
	excuse->serviced_at = 0;
	/* The mask may be our doing even after the capture, and would silence perf's watchdog. */
	if (ours && (sampling || !cpu))
		pmuscope_nmi_unmask();
	return ours;
}

int pmuscope_nmi_init(void)
{
	/* First, because perf's handler clears every overflow bit whenever it has any event. */
	int error =
		register_nmi_handler(NMI_LOCAL, handle_overflows, NMI_FLAG_FIRST, KBUILD_MODNAME);

	if (error)
		return error;
	error = register_nmi_handler(NMI_UNKNOWN, handle_stray, NMI_FLAG_FIRST, KBUILD_MODNAME);
	if (error)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return error;
}

void pmuscope_nmi_exit(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		if (per_cpu(excuses.expected, cpu) && rdtsc() < per_cpu(excuses.expires, cpu))
			msleep(EXPECT_MS);
	}
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
