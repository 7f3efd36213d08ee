// SPDX-License-Identifier: GPL-2.0-only
/* The glue between QEMU's hooks and the model: the only file that knows both. */
#include <qemu/osdep.h>

#include <cpu.h>
#include <exec/cpu_ldst.h>
#include <exec/exec-all.h>
#include <exec/helper-proto.h>
#include <exec/translator.h>
#include <hw/i386/apic.h>
#include <hw/i386/apic_internal.h>
#include <hw/i386/pc.h>
#include <hw/pci/pci.h>
#include <pmu-hooks.h>
#include <qapi/error.h>
#include <qemu/main-loop.h>
#include <sysemu/cpus.h>
#include <sysemu/runstate.h>
#include <tcg/helper-tcg.h>
#include <tcg/tcg-op.h>

#include <exec/helper-gen.h>

#include <accel/tcg/tb-context.h>
#include <accel/tcg/tcg-accel-ops.h>

#include "clock.h"
#include "host.h"
#include "machine.h"
#include "meter.h"

#define NS_PER_MS 1000000
#define LONGEST_SLEEP_NS (1000LL * NS_PER_MS)
/* Without a user to watch, idle time passes this much faster than real time. */
#define IDLE_SPEEDUP 8

/* One thread runs every CPU, and a turn ends with nothing left to retire, so these are global. */
static struct run run;
static struct cpu *current;
static struct block *entering;

static struct block *translating;
static bool real_time;
static bool timers_changed = true;

static CPUX86State *env_of(unsigned int cpu)
{
	return qemu_get_cpu(cpu)->env_ptr;
}

static u64 program_counter(const CPUX86State *env)
{
	return env->eip + env->segs[R_CS].base;
}

__attribute__((constructor)) static void configure(void)
{
	const char *words = getenv("PMUSCOPE_VM_MODEL");

	real_time = getenv("PMUSCOPE_VM_REAL_TIME");
	if (!words || !machine_init(words)) {
		fprintf(stderr, "PMUSCOPE_VM_MODEL describes no machine: %s\n", words ?: "");
		exit(EXIT_FAILURE);
	}
}

/* Translation. Each block calls helper_pmu_enter() once, and only stores values otherwise. */

static void gen_store(TCGv_i64 value, void *where)
{
	tcg_gen_st_i64(value, tcg_constant_ptr(where), 0);
}

/* Precedes QEMU's check for pending interrupts, so the block may yet be left unrun. */
void pmu_gen_entry(void)
{
	static unsigned int flushes;

	if (flushes != tb_ctx.tb_flush_count) {
		flushes = tb_ctx.tb_flush_count;
		block_free_all();
	}
	translating = block_begin();
	gen_store(tcg_constant_i64((uintptr_t)translating), &entering);
	gen_helper_pmu_enter(cpu_env);
}

void pmu_gen_start(int mmu_index, uint32_t hflags)
{
	translating->mmu_index = mmu_index;
	translating->user = (hflags & HF_CPL_MASK) != 0;
	translating->long_mode = hflags & HF_CS64_MASK;
	gen_store(tcg_constant_i64((uintptr_t)translating), &run.block);
}

void pmu_gen_access(void *address)
{
	gen_store(address, &run.virtual[block_add_access()]);
}

/* Looks no further than the page, where a block ends anyway. */
static bool is_wide_compare_exchange(CPUX86State *env, const DisasContextBase *db, u64 address)
{
	static const u8 prefixes[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67 };

	for (int i = 0; i < MAX_INSTRUCTION_BYTES && is_same_page(db, address + 1); i++) {
		u8 byte = cpu_ldub_code(env, address++);

		if (byte >> 4 != 4 && !memchr(prefixes, byte, sizeof(prefixes)))
			return byte == 0x0f && cpu_ldub_code(env, address) == 0xc7;
	}
	return false;
}

void pmu_gen_instruction(CPUState *cs, struct DisasContextBase *db, uint64_t end)
{
	unsigned int length = MIN(end - db->pc_next, MAX_INSTRUCTION_BYTES);
	u8 code[MAX_INSTRUCTION_BYTES];

	for (unsigned int i = 0; i < length; i++)
		code[i] = translator_ldub(cs->env_ptr, db, db->pc_next + i);
	block_add_instruction(code, length);
	/* QEMU 7.2's CMPXCHG8B and 16B read flags that are stored only between blocks. */
	if (is_wide_compare_exchange(cs->env_ptr, db, end))
		db->max_insns = db->num_insns;
}

void pmu_gen_finish(void)
{
	block_end();
}

/* Execution. */

/* The block has only just used these addresses, so QEMU's TLB nearly always has them. */
static void find_physical(CPUX86State *env)
{
	unsigned int mmu = run.block->mmu_index;

	if (machine_hurries(run.block))
		return;
	for (unsigned int i = 0; i < run.block->addresses; i++) {
		u64 address = run.virtual[i];
		uintptr_t index = tlb_index(env, mmu, address);
		u64 page = env_tlb(env)->d[mmu].fulltlb[index].phys_addr & TARGET_PAGE_MASK;
		bool hit = tlb_hit(env_tlb(env)->f[mmu].table[index].addr_read, address);

		run.physical[i] = hit ? page | (address & ~TARGET_PAGE_MASK) : 0;
	}
}

static void finish_block(CPUX86State *env)
{
	if (run.block && machine_booted()) {
		find_physical(env);
		machine_finish(current, &run, program_counter(env), env->hflags & HF_CPL_MASK);
	}
	run.block = NULL;
}

/* Retires what precedes the instruction that the CPU is in the middle of. */
static void catch_up(CPUX86State *env)
{
	if (run.block && machine_booted()) {
		find_physical(env);
		machine_advance(current, &run, program_counter(env));
	}
}

static void leave_block(CPUState *cs)
{
	qatomic_set(&cpu_neg(cs)->icount_decr.u16.high, -1);
}

static __attribute__((noinline)) void retire_previous(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);
	unsigned int limit;

	finish_block(env);
	limit = machine_limit(current, entering);
	if (limit && !cs->interrupt_request) {
		cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | limit;
		leave_block(cs);
	}
}

void helper_pmu_enter(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);

	if (!machine_booted())
		machine_skim(current);
	else if (run.block && machine_hurry(current, &run, entering))
		run.block = NULL;
	else if (run.block)
		retire_previous(env);
	run.pc = program_counter(env);
	run.retired = 0;
	run.in_nmi = env->hflags2 & HF2_NMI_MASK;
	if (current->interrupted)
		machine_enter_handler(current, run.pc);
	/* The instruction after STI or a load of SS must not be parted from it. */
	if (clock_turn_over() && !(env->hflags & HF_INHIBIT_IRQ_MASK)) {
		qatomic_set(&cs->exit_request, 1);
		leave_block(cs);
	}
}

void pmu_hook_unwind(CPUState *cs)
{
	catch_up(cs->env_ptr);
	run.block = NULL;
}

void pmu_hook_interrupt(CPUState *cs, bool external, bool software)
{
	CPUX86State *env = cs->env_ptr;
	u64 ip = program_counter(env);

	if (run.block && !external && !software && within(ip, run.pc, run.block->size))
		pmu_hook_unwind(cs);
	finish_block(env);
	tallies[TALLY_NMIS] += external && (env->hflags2 & HF2_NMI_MASK);
	machine_interrupt(current, ip, !external && !software);
}

static void answer(CPUX86State *env, u64 value)
{
	env->regs[R_EAX] = (u32)value;
	env->regs[R_EDX] = value >> 32;
}

static bool access_msr(CPUX86State *env, struct msr *msr, uintptr_t return_address)
{
	enum msr_result result;

	catch_up(env);
	result = machine_msr(current, msr);
	if (result == MSR_FAULT)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, return_address);
	if (result == MSR_DONE && !msr->write)
		answer(env, msr->value);
	return result == MSR_DONE;
}

bool pmu_hook_rdmsr(CPUState *cs, uintptr_t return_address)
{
	CPUX86State *env = cs->env_ptr;

	return access_msr(env, &(struct msr){ env->regs[R_ECX], false }, return_address);
}

bool pmu_hook_wrmsr(CPUState *cs, uint64_t value, uintptr_t return_address)
{
	CPUX86State *env = cs->env_ptr;

	return access_msr(env, &(struct msr){ env->regs[R_ECX], true, value }, return_address);
}

void pmu_hook_rdpmc(CPUState *cs, uintptr_t return_address)
{
	CPUX86State *env = cs->env_ptr;
	u64 value;

	catch_up(env);
	if (!machine_rdpmc(current, env->regs[R_ECX], &value))
		raise_exception_err_ra(env, EXCP0D_GPF, 0, return_address);
	answer(env, value);
}

void pmu_hook_cpuid(CPUState *cs, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	const CPUX86State *env = cs->env_ptr;
	struct cpuid_leaf leaf = { env->regs[R_EAX], *eax, *ebx, *ecx, *edx };

	if (within(leaf.leaf, PORT_LEAF, PORT_REQUESTS)) {
		u64 value = machine_port(leaf.leaf - PORT_LEAF, env->regs[R_ECX]);

		leaf = (struct cpuid_leaf){ leaf.leaf, value, value >> 32, PORT_LEAF };
		/* No guest timer wakes QEMU's main loop, which must notice the agent's open port.
		 */
		qemu_notify_event();
	}
	machine_cpuid(current, &leaf, env->regs[R_ECX]);
	*eax = leaf.eax;
	*ebx = leaf.ebx;
	*ecx = leaf.ecx;
	*edx = leaf.edx;
}

uint32_t *pmu_hook_extended_lvt(CPUState *cs, int index)
{
	return &machine_cpu(cs->cpu_index)->extended_lvt[index];
}

/* What the model asks of QEMU. */

static APICCommonState *apic_of(unsigned int cpu)
{
	return (APICCommonState *)env_archcpu(env_of(cpu))->apic_state;
}

u32 *host_performance_lvt(unsigned int cpu)
{
	return &apic_of(cpu)->lvt[APIC_LVT_PERFORM];
}

void host_interrupt(unsigned int cpu, u32 lvt)
{
	bool locked = qemu_mutex_iothread_locked();

	if (!locked)
		qemu_mutex_lock_iothread();
	apic_deliver_irq(apic_of(cpu)->id, 0, BITS_OF(lvt, 8, 3), BITS_OF(lvt, 0, 8),
			 APIC_TRIGGER_EDGE);
	if (!locked)
		qemu_mutex_unlock_iothread();
}

void host_registers(unsigned int cpu, struct registers *registers)
{
	CPUX86State *env = env_of(cpu);

	memcpy(registers->general, env->regs, sizeof(registers->general));
	registers->flags = cpu_compute_eflags(env);
	for (size_t i = 0; i < COUNT_OF(registers->xmm); i++)
		memcpy(registers->xmm[i], &env->xmm_regs[i], sizeof(registers->xmm[i]));
}

bool host_copy(unsigned int cpu, u64 address, void *data, size_t size, bool write)
{
	return cpu_memory_rw_debug(qemu_get_cpu(cpu), address, data, size, write) == 0;
}

void host_fatal(const char *what, u64 value)
{
	fprintf(stderr, "CPU %u: %s %#" PRIx64 "\n", current->index, what, value);
	_exit(EXIT_FAILURE);
}

/* Time, and the thread that runs the CPUs. */

int64_t pmu_hook_clock(void)
{
	return current_cpu ? clock_ns() : clock_settled_ns();
}

int64_t pmu_hook_ticks(void)
{
	return clock_reference_cycles(pmu_hook_clock());
}

void pmu_hook_timers_changed(void)
{
	qatomic_set(&timers_changed, true);
	if (!current_cpu && first_cpu && first_cpu->halt_cond)
		qemu_cond_broadcast(first_cpu->halt_cond);
}

/* Runs the guest timers that are due, and returns the time until the next. */
static u64 run_timers(void)
{
	static u64 deadline;

	while (qatomic_xchg(&timers_changed, false) || clock_ns() >= deadline) {
		qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
		deadline = clock_ns() + smaller(qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL,
									   QEMU_TIMER_ATTR_ALL),
						LONGEST_SLEEP_NS);
	}
	return deadline - clock_ns();
}

/*
 * Waits, until an interrupt from outside at most, for real time to catch up with so much more
 * guest time. Short waits are saved up. Returns how much of that time has passed.
 */
static u64 wait_for_real_time(u64 ns, unsigned int speedup)
{
	static int64_t owed, last;
	int64_t start = get_clock(), left;

	owed = MAX(owed - (start - last), 0) + ns / speedup;
	last = start;
	if (owed < 2 * NS_PER_MS)
		return ns;
	qemu_cond_timedwait_iothread(first_cpu->halt_cond, owed / NS_PER_MS);
	left = MIN(owed - (get_clock() - start), (int64_t)(ns / speedup));
	if (left <= NS_PER_MS)
		return ns;
	owed -= left;
	return ns - left * speedup;
}

static u32 awake_cpus(void)
{
	u32 awake = 0;
	CPUState *cs;

	CPU_FOREACH(cs)
	{
		if (cs->stop || !QSIMPLEQ_EMPTY_ATOMIC(&cs->work_list)) {
			current_cpu = cs;
			qemu_wait_io_event_common(cs);
		}
		if (cpu_can_run(cs) && (!cs->halted || (cs->interrupt_request && cpu_has_work(cs))))
			awake |= FLAG(cs->cpu_index);
	}
	return awake;
}

static void take_turn(CPUState *cs)
{
	current_cpu = cs;
	current = machine_cpu(cs->cpu_index);
	clock_start_turn(&current->core);
	qemu_mutex_unlock_iothread();
	tcg_cpus_exec(cs);
	finish_block(cs->env_ptr);
	qemu_mutex_lock_iothread();
	if (cs->halted)
		machine_halt(current);
	clock_end_turn();
}

/* Linux resets a virtio device on resume, which 9p does not survive, unless it says this. */
static void keep_state_in_suspend(PCIBus *bus, PCIDevice *device, void *unused)
{
	int offset;

	if (pci_get_word(device->config + PCI_VENDOR_ID) != PCI_VENDOR_ID_REDHAT_QUMRANET)
		return;
	offset = pci_add_capability(device, PCI_CAP_ID_PM, 0, PCI_PM_SIZEOF, &error_fatal);
	pci_set_word(device->config + offset + PCI_PM_PMC, 3);
	pci_set_word(device->config + offset + PCI_PM_CTRL, PCI_PM_CTRL_NO_SOFT_RESET);
	pci_set_word(device->wmask + offset + PCI_PM_CTRL, PCI_PM_CTRL_STATE_MASK);
}

void pmu_hook_run_cpus(void)
{
	pci_for_each_device(PC_MACHINE(qdev_get_machine())->bus, 0, keep_state_in_suspend, NULL);
	current_cpu = first_cpu;
	for (;;) {
		u64 until_timer = run_timers(), start = clock_ns();
		u32 awake = awake_cpus();

		if (awake) {
			take_turn(qemu_get_cpu(clock_choose(awake)));
			if (real_time && machine_booted())
				wait_for_real_time(clock_ns() - start, 1);
		} else if (!runstate_is_running()) {
			qemu_cond_wait_iothread(first_cpu->halt_cond);
		} else if (!machine_booted()) {
			clock_idle(wait_for_real_time(until_timer, 8 * IDLE_SPEEDUP));
		} else {
			clock_idle(wait_for_real_time(until_timer, real_time ? 1 : IDLE_SPEEDUP));
		}
	}
}
