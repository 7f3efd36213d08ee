// SPDX-License-Identifier: GPL-2.0-only
/* Drives each CPU's core, counters, branch records and interrupts from the blocks it runs. */
#include "machine.h"

#include "amd.h"
#include "clock.h"
#include "host.h"
#include "intel.h"
#include "meter.h"
#include "power.h"
#include "uncore.h"

#include <string.h>

#define LVT_NMI (4 << 8)
#define BOOT_BLOCK_CYCLES 4
#define WRONG_PATH_ONE_IN 4

/* Every register that any PMU might have. Those that this part lacks fault. */
static const struct {
	u32 first, count;
} pmu_registers[] = {
	{ 0xc1, 10 },	      { 0x186, 16 },	    { 0x1a6, 2 },      { 0x1c8, 2 },
	{ 0x309, 8 },	      { 0x329, 1 },	    { 0x345, 1 },      { 0x38d, 10 },
	{ 0x3b0, 4 },	      { 0x3f1, 2 },	    { 0x3f6, 2 },      { 0x4c1, 10 },
	{ 0x600, 1 },	      { 0x606, 1 },	    { 0x611, 1 },      { 0x619, 1 },
	{ 0x639, 1 },	      { 0x641, 1 },	    { 0x64d, 1 },      { 0x680, 32 },
	{ 0x6c0, 32 },	      { 0x700, 0x80 },	    { 0xdc0, 32 },     { 0xe00, 0x200 },
	{ 0x1200, 64 },	      { 0x14ce, 2 },	    { 0x1500, 64 },    { 0x1600, 64 },
	{ 0x1900, 0x100 },    { 0x2000, 0x1000 },   { 0xc000010e, 2 }, { 0xc0000300, 4 },
	{ 0xc0010000, 8 },    { 0xc0010200, 0x60 }, { 0xc0010299, 3 }, { 0xc0010300, 64 },
	{ 0xc0010800, 0x80 }, { 0xc0011030, 14 },
};

static struct cpu cpus[MAX_CPUS];
static const struct vendor *vendor;
static bool booted;

bool machine_init(const char *words)
{
	if (!config_parse(words))
		return false;
	vendor = config.part.amd ? &amd_vendor : &intel_vendor;
	for (unsigned int i = 0; i < config.cpus; i++) {
		bool small = config.part.small_core.events && i >= (config.cpus + 1) / 2;
		struct cpu *cpu = memset(&cpus[i], 0, sizeof(*cpu));

		cpu->index = i;
		cpu->design = small ? &config.part.small_core : &config.part.core;
		cpu->core.cpu = i;
		cpu->core.width = cpu->design->width;
		cpu->core.timings = cpu->design->timings;
		cpu->lbr.depth = config.part.lbr_depth;
		counters_init(&cpu->counters, cpu->core.signals, cpu->design->width);
		vendor->reset(cpu);
	}
	return true;
}

struct cpu *machine_cpu(unsigned int index)
{
	return &cpus[index];
}

bool machine_booted(void)
{
	return booted;
}

void machine_skim(struct cpu *cpu)
{
	cpu->core.signals[SIG_SLOTS] += BOOT_BLOCK_CYCLES * cpu->core.width;
}

/* Brings the counters up to date. resume() must follow. */
static void settle(struct cpu *cpu, const struct retired *cause)
{
	u32 wrapped = counters_fold(&cpu->counters);

	if (wrapped) {
		tallies[TALLY_OVERFLOWS] += __builtin_popcount(wrapped & cpu->counters.watched);
		vendor->overflow(cpu, wrapped, cause);
	}
}

static void resume(struct cpu *cpu)
{
	vendor->apply(cpu);
	cpu->counters.parts_per_event = PARTS_PER_SLOT * cpu->core.width;
	if (has_quirk(QUIRK_MISCOUNT))
		cpu->counters.parts_per_event += cpu->counters.parts_per_event / 4;
	counters_resume(&cpu->counters);
}

static void send(struct cpu *cpu, u32 lvt)
{
	cpu->echo = has_quirk(QUIRK_DOUBLE_NMIS);
	host_interrupt(cpu->index, lvt);
}

/* A PMI that finds its entry masked waits, and is forgotten if its cause is cleared first. */
static void deliver_pmi(struct cpu *cpu)
{
	u32 *lvt = host_performance_lvt(cpu->index);

	if (cpu->pmi.held && !(cpu->status & ~(STATUS_LBR_FROZEN | STATUS_COUNTERS_FROZEN))) {
		cpu->pmi.pending = false;
	} else if (*lvt & LVT_MASKED) {
		cpu->pmi.held = true;
	} else {
		cpu->pmi.pending = false;
		send(cpu, *lvt);
		settle(cpu, NULL);
		if (vendor->interrupted(cpu))
			*lvt |= LVT_MASKED;
		resume(cpu);
	}
}

static bool arrives(struct skid *interrupt, unsigned int instructions)
{
	if (!interrupt->pending)
		return false;
	interrupt->instructions -= (int)smaller(instructions, interrupt->instructions);
	return !interrupt->instructions;
}

static void advance_interrupts(struct cpu *cpu, unsigned int instructions)
{
	if (arrives(&cpu->pmi, instructions))
		deliver_pmi(cpu);
	if (arrives(&cpu->ibs.interrupt, instructions)) {
		cpu->ibs.interrupt.pending = false;
		if (!(cpu->extended_lvt[IBS_LVT] & LVT_MASKED))
			send(cpu, cpu->extended_lvt[IBS_LVT]);
	}
}

static void note_branch(struct cpu *cpu, const struct block *block, struct branch *branch)
{
	if (block->user)
		meter_site(branch);
	if (!cpu->lbr.recording)
		return;
	if (branch->kind != BRANCH_NOT_TAKEN) {
		lbr_record(&cpu->lbr, branch, pipeline_cycles(&cpu->core));
	} else if (branch->mispredicted && cpu_random(cpu, WRONG_PATH_ONE_IN) == 0) {
		struct branch guess = *branch;

		guess.kind = BRANCH_CONDITIONAL;
		guess.to += block->displacement;
		guess.mispredicted = false;
		lbr_record_wrong_path(&cpu->lbr, &guess);
	}
}

/* branch is that of the instruction before end, or NULL. */
static void step(struct cpu *cpu, struct run *run, unsigned int end, struct branch *branch)
{
	const struct op *op = &run->block->ops[end - 1];
	u64 start = cpu->core.signals[SIG_SLOTS];

	if (machine_hurries(run->block)) {
		pipeline_hurry(&cpu->core, run, end);
	} else {
		pipeline_execute(&cpu->core, run, end);
		if (branch)
			pipeline_resolve(&cpu->core, branch);
	}
	if (branch)
		note_branch(cpu, run->block, branch);
	if (counters_due(&cpu->counters)) {
		u64 ip = run->pc + op->offset;
		struct retired cause = { op, ip, branch ? branch->to : ip + op->length,
					 cpu->core.signals[SIG_SLOTS] - start, branch };

		settle(cpu, &cause);
		resume(cpu);
	}
}

static void retire(struct cpu *cpu, struct run *run, unsigned int end, struct branch *branch)
{
	bool user = run->block->user;
	unsigned int count = end - run->retired;
	bool skidding = cpu->pmi.pending || cpu->ibs.interrupt.pending;

	tallies[run->in_nmi ? TALLY_NMI : user ? TALLY_USER : TALLY_KERNEL] += count;
	if (user != cpu->counters.user) {
		settle(cpu, NULL);
		cpu->counters.user = user;
		counters_resume(&cpu->counters);
	}
	if (cpu->counters.precise && counters_precise_soon(&cpu->counters, count)) {
		while (run->retired + 1 < end)
			step(cpu, run, run->retired + 1, NULL);
	}
	step(cpu, run, end, branch);
	if (skidding)
		advance_interrupts(cpu, count);
	if (cpu->core.contended && user)
		clock_interleave();
	cpu->core.contended = false;
}

void machine_finish(struct cpu *cpu, struct run *run, u64 next_ip, bool to_user)
{
	struct block *block = run->block;
	u64 start = cpu->core.signals[SIG_SLOTS];
	const struct op *last = &block->ops[block->count - 1];
	struct branch branch = { .from = run->pc + last->offset,
				 .to = next_ip,
				 .fall_through = run->pc + block->size,
				 .to_user = to_user };

	if (!block->decoded)
		block_decode(block);
	branch.kind = block->branch;
	if (branch.kind == BRANCH_CONDITIONAL && next_ip == branch.fall_through)
		branch.kind = BRANCH_NOT_TAKEN;
	if (last->flags & OP_FUSED)
		branch.fused_bytes = last[-1].length;
	run->repeats = next_ip == branch.from;
	retire(cpu, run, block->count, branch.kind == BRANCH_NONE ? NULL : &branch);
	block->last_cost = cpu->core.signals[SIG_SLOTS] - start;
}

bool machine_hurry(struct cpu *cpu, struct run *run, const struct block *next)
{
	unsigned int count = run->block->count - run->retired;

	if (!machine_hurries(run->block) || next->user || cpu->counters.user ||
	    cpu->lbr.recording || cpu->pmi.pending || cpu->ibs.interrupt.pending ||
	    counters_due(&cpu->counters))
		return false;
	tallies[run->in_nmi ? TALLY_NMI : TALLY_KERNEL] += count;
	pipeline_hurry(&cpu->core, run, run->block->count);
	return true;
}

void machine_advance(struct cpu *cpu, struct run *run, u64 ip)
{
	struct block *block = run->block;
	unsigned int end = run->retired;

	if (!block->decoded)
		block_decode(block);
	while (end < block->count - 1U && run->pc + block->ops[end].offset < ip)
		end++;
	if (end > run->retired)
		retire(cpu, run, end, NULL);
}

unsigned int machine_limit(const struct cpu *cpu, const struct block *block)
{
	const u64 *signals = cpu->core.signals;
	u64 limit = cpu->counters.due_instruction - signals[SIG_INSTRUCTIONS];
	u64 slots_left = cpu->counters.due_slot - signals[SIG_SLOTS];

	if (slots_left < block->last_cost)
		limit = smaller(limit, slots_left * block->count / block->last_cost + 1);
	if (cpu->pmi.pending && !cpu->pmi.held)
		limit = smaller(limit, cpu->pmi.instructions);
	return limit < block->count ? limit : 0;
}

void machine_interrupt(struct cpu *cpu, u64 ip, bool fault)
{
	cpu->interrupted = true;
	cpu->interrupted_ip = ip;
	cpu->core.cleared |= fault;
}

void machine_enter_handler(struct cpu *cpu, u64 handler)
{
	struct branch branch = { .from = cpu->interrupted_ip, .to = handler, .kind = BRANCH_FAR };

	cpu->interrupted = false;
	if (cpu->echo)
		host_interrupt(cpu->index, LVT_NMI);
	cpu->echo = false;
	if (cpu->lbr.recording)
		lbr_record(&cpu->lbr, &branch, pipeline_cycles(&cpu->core));
}

void machine_halt(struct cpu *cpu)
{
	advance_interrupts(cpu, UINT32_MAX);
}

static enum msr_result access_pmu(struct cpu *cpu, struct msr *msr)
{
	enum msr_result result = lbr_access(&cpu->lbr, msr);
	u64 stuck;

	if (result == MSR_DONE && !msr->write)
		return result;
	settle(cpu, NULL);
	stuck = has_quirk(QUIRK_STUCK_OVERFLOW) ? cpu->status & LOW_BITS(48) : 0;
	if (result == MSR_UNKNOWN)
		result = vendor->access(cpu, msr);
	if (result == MSR_UNKNOWN)
		result = uncore_access(msr);
	cpu->status |= stuck;
	if (result != MSR_UNKNOWN && msr->write)
		resume(cpu);
	return result;
}

/* Answers as a hypervisor that advertises LBR or PEBS without having it. */
static enum msr_result access_missing(struct msr *msr)
{
	struct msr probe = { .index = msr->index };
	struct cpu *any = &cpus[0];
	bool lbr, pebs;

	if (!(config.quirks >> QUIRK_LBR_FAULTS))
		return MSR_UNKNOWN;
	lbr = lbr_access(&any->lbr, &probe) != MSR_UNKNOWN;
	pebs = !config.part.amd && pebs_access(any, &probe) != MSR_UNKNOWN;
	if ((lbr && has_quirk(QUIRK_LBR_FAULTS)) || (pebs && has_quirk(QUIRK_PEBS_FAULTS)))
		return MSR_FAULT;
	if ((lbr && has_quirk(QUIRK_LBR_READS_ZERO)) ||
	    (pebs && has_quirk(QUIRK_PEBS_READS_ZERO))) {
		msr->value = 0;
		return MSR_DONE;
	}
	return MSR_UNKNOWN;
}

enum msr_result machine_msr(struct cpu *cpu, struct msr *msr)
{
	enum msr_result result = MSR_UNKNOWN;
	bool of_a_pmu = msr->index == 0x1d9; /* DEBUGCTL, which even a machine without one has */

	if (!has_quirk(QUIRK_NO_PMU)) {
		result = power_access(cpu->index, msr);
		if (result == MSR_UNKNOWN)
			result = access_missing(msr);
		if (result == MSR_UNKNOWN)
			result = access_pmu(cpu, msr);
	}
	for (size_t i = 0; i < COUNT_OF(pmu_registers) && !of_a_pmu; i++) {
		of_a_pmu = within(msr->index, pmu_registers[i].first, pmu_registers[i].count);
		if (of_a_pmu && result == MSR_UNKNOWN)
			result = MSR_FAULT;
	}
	tallies[TALLY_MSR_ACCESSES] += of_a_pmu;
	return result;
}

bool machine_rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (has_quirk(QUIRK_NO_PMU))
		return false;
	tallies[TALLY_RDPMCS]++;
	settle(cpu, NULL);
	return vendor->rdpmc(cpu, index, value) || uncore_rdpmc(index, value);
}

static bool switch_quirk(u32 quirk, bool on)
{
	if (quirk < FIRST_SWITCHABLE_QUIRK || quirk >= QUIRKS)
		return false;
	config.quirks = (config.quirks & ~FLAG(quirk)) | (on ? FLAG(quirk) : 0);
	for (unsigned int i = 0; i < config.cpus; i++) {
		settle(&cpus[i], NULL);
		resume(&cpus[i]);
	}
	return true;
}

u64 machine_port(enum port_request request, u32 argument)
{
	if (request == PORT_BOOTED)
		booted = true;
	if (request == PORT_NMI && argument < config.cpus) {
		host_interrupt(argument, LVT_NMI);
		return 1;
	}
	if (request == PORT_QUIRK_ON || request == PORT_QUIRK_OFF)
		return switch_quirk(argument, request == PORT_QUIRK_ON);
	return meter_answer(request, argument);
}
