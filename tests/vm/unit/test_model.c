// SPDX-License-Identifier: GPL-2.0-only
/* The PMU model without QEMU: this file stands in for the glue, and feeds it blocks of code. */
#include "../pmu/clock.h"
#include "../pmu/host.h"
#include "../pmu/machine.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define CODE_ADDRESS 0x400000

static u32 lvt;
static unsigned int interrupts;
static u8 memory[4096];
static struct run run;

u32 *host_performance_lvt(unsigned int cpu)
{
	return &lvt;
}

void host_interrupt(unsigned int cpu, u32 entry)
{
	interrupts++;
}

void host_registers(unsigned int cpu, struct registers *registers)
{
	memset(registers, 0, sizeof(*registers));
}

bool host_copy(unsigned int cpu, u64 address, void *data, size_t size, bool write)
{
	if (address > sizeof(memory) - size)
		return false;
	memcpy(write ? memory + address : data, write ? data : memory + address, size);
	return true;
}

void host_fatal(const char *what, u64 value)
{
}

static struct cpu *boot(const char *name)
{
	char words[64];

	snprintf(words, sizeof(words), "%s cpus=2 mhz=200", name);
	assert_true(machine_init(words));
	block_free_all();
	interrupts = 0;
	lvt = 0;
	return machine_cpu(0);
}

/* Each instruction is its length, its number of memory accesses, and its bytes. */
static struct block *assemble(const char *code)
{
	struct block *block = block_begin();

	block->user = block->long_mode = true;
	for (; *code; code += 2 + code[0]) {
		for (int i = 0; i < code[1]; i++)
			block_add_access();
		block_add_instruction((const u8 *)code + 2, code[0]);
	}
	block_end();
	return block;
}

#define ADD_RAX "\3\0\x48\x01\xc0"
#define IMUL_RAX "\4\0\x48\x0f\xaf\xc0"
#define ZERO_EAX "\2\0\x31\xc0"
#define DIV_RCX "\3\0\x48\xf7\xf1"
#define LOAD_RAX "\3\1\x48\x8b\x00"
#define LOAD_RDX "\3\1\x48\x8b\x10"
#define STORE_RDX "\3\1\x48\x89\x10"
#define PMULLD "\5\0\x66\x0f\x38\x40\xc1"
#define LOCK_INC "\4\2\xf0\x48\xff\x03"
#define MULSD "\4\0\xf2\x0f\x59\xc1"
#define DEC_JNZ "\3\0\x48\xff\xc9\2\0\x75\xf0"

static void execute(struct cpu *cpu, struct block *block, u64 address, bool taken)
{
	run.block = block;
	run.pc = CODE_ADDRESS;
	run.retired = 0;
	for (unsigned int i = 0; i < block->addresses; i++)
		run.virtual[i] = run.physical[i] = address;
	machine_finish(cpu, &run, CODE_ADDRESS + (taken ? 0 : block->size), true);
}

static u64 cycles_on(const char *name, const char *code, unsigned int lines_apart)
{
	static u64 line = 1;
	struct cpu *cpu = boot(name);
	struct block *block = assemble(code);

	for (int i = 0; i < 1000; i++)
		execute(cpu, block, (line += lines_apart) << LINE_SHIFT, true);
	return (pipeline_cycles(&cpu->core) + 500) / 1000;
}

/* Each iteration touches a new line that no prefetcher foresees, or always the same one. */
static u64 cycles_each(const char *code, bool misses)
{
	return cycles_on("skylake", code, misses ? 3 : 0);
}

static void chains_cost_their_latency(void **state)
{
	assert_int_equal(cycles_each(IMUL_RAX IMUL_RAX ADD_RAX DEC_JNZ, false), 7);
	assert_int_equal(cycles_each(ZERO_EAX IMUL_RAX IMUL_RAX DEC_JNZ, false), 1);
	assert_int_equal(cycles_each(LOAD_RAX DEC_JNZ, false), 4);
}

static void each_core_has_timings_of_its_own(void **state)
{
	assert_int_equal(cycles_on("skylake", PMULLD DEC_JNZ, 0), 10);
	assert_int_equal(cycles_on("zen4", PMULLD DEC_JNZ, 0), 3);
	assert_int_equal(cycles_on("haswell", MULSD DEC_JNZ, 0), 5);
	assert_int_equal(cycles_on("sapphirerapids", LOAD_RAX DEC_JNZ, 0), 5);
}

static void streams_run_at_the_bandwidth(void **state)
{
	assert_in_range(cycles_on("sapphirerapids", LOAD_RDX DEC_JNZ, 1), 18, 21);
	assert_in_range(cycles_on("sapphirerapids", STORE_RDX DEC_JNZ, 1), 36, 37);
	assert_in_range(cycles_on("zen4", STORE_RDX DEC_JNZ, 1), 16, 17);
}

static void only_independent_misses_overlap(void **state)
{
	assert_in_range(cycles_each(LOAD_RAX DEC_JNZ, true), 200, 205);
	assert_in_range(cycles_each(LOAD_RDX DEC_JNZ, true), 2, 20);
	/* The second load finds the line on its way, and must wait for it too. */
	assert_in_range(cycles_each(LOAD_RDX LOAD_RAX DEC_JNZ, true), 200, 205);
}

static void caches_stay_coherent(void **state)
{
	const u64 address = 0x7654300;

	assert_int_equal(cache_access(0, address, false).level, LEVEL_DRAM);
	assert_int_equal(cache_access(0, address + 8, true).level, LEVEL_L1);
	assert_int_equal(cache_access(1, address, false).level, LEVEL_MODIFIED);
	assert_int_equal(cache_access(0, address, false).level, LEVEL_L1);
	assert_int_equal(cache_access(0, address, true).level, LEVEL_SHARED);
	assert_int_equal(cache_access(1, address, true).level, LEVEL_MODIFIED);
	assert_int_equal(cache_access(0, address, false).level, LEVEL_MODIFIED);
}

static void the_predictor_learns_a_pattern(void **state)
{
	struct cpu *cpu = boot("zen4");
	struct block *block = assemble(DEC_JNZ);
	const u64 *missed = &cpu->core.signals[SIG_MISPREDICTED];

	for (int i = 0; i < 10000; i++)
		execute(cpu, block, 0, i % 7);
	assert_in_range(missed[BRANCH_CONDITIONAL] + missed[BRANCH_NOT_TAKEN], 1, 20);
}

static enum msr_result write_msr(struct cpu *cpu, u32 index, u64 value)
{
	return machine_msr(cpu, &(struct msr){ index, true, value });
}

static void interrupts_skid_and_some_are_late(void **state)
{
	struct cpu *cpu = boot("zen4");
	struct block *block = assemble(ADD_RAX);
	unsigned int late = 0;

	assert_int_equal(write_msr(cpu, 0xc0010200, 0x5100c0), MSR_DONE);
	for (unsigned int i = 0; i < 2000; i++) {
		unsigned int executed = 0;

		write_msr(cpu, 0xc0010201, (u64)-10);
		for (; interrupts == i; executed++)
			execute(cpu, block, 0, false);
		assert_in_range(executed, 11, 310);
		late += executed > 18;
	}
	assert_in_range(late, 10, 60);
}

static void time_is_shared_by_the_cpus_awake(void **state)
{
	u64 start = clock_ns(), cycles[2] = { 0 };

	boot("alderlake");
	for (int turn = 0; turn < 1000; turn++) {
		struct cpu *cpu = machine_cpu(clock_choose(3));

		clock_start_turn(&cpu->core);
		while (!clock_turn_over())
			machine_skim(cpu);
		clock_end_turn();
		cycles[cpu->index] = pipeline_cycles(&cpu->core);
	}
	assert_int_equal(cycles[0], cycles[1]);
	assert_int_equal(clock_core_cycles(clock_ns() - start), cycles[0]);
}

static void random_access(struct cpu *cpu)
{
	static const u32 near[] = { 0xc1,	0x186,	    0x1c8,	0x1d9,	    0x309,
				    0x329,	0x38d,	    0x3f1,	0x4c1,	    0x600,
				    0x690,	0x700,	    0x14ce,	0x1918,	    0x1980,
				    0x1510,	0x2000,	    0x2fd0,	0xc000010e, 0xc0000300,
				    0xc0010200, 0xc0010230, 0xc0010318, 0xc0010800, 0xc0011033 };
	u64 bits = (u64)cpu_random(cpu, 1U << 31) << 17 ^ cpu_random(cpu, 1U << 31);
	struct msr msr = { near[cpu_random(cpu, COUNT_OF(near))] + cpu_random(cpu, 20),
			   cpu_random(cpu, 2), bits >> cpu_random(cpu, 48) };

	if (cpu_random(cpu, 8) == 0)
		msr.value = COUNTER_MASK - cpu_random(cpu, 100);
	machine_msr(cpu, &msr);
	machine_rdpmc(cpu, cpu_random(cpu, 40), &bits);
}

/* Under the sanitizers, this also shows that no register value takes the model out of bounds. */
static void every_slot_has_one_cause_however_the_pmu_is_programmed(void **state)
{
	static const char *const names[] = { "haswell",	  "skylake",   "icelake", "sapphirerapids",
					     "lunarlake", "alderlake", "zen2",	  "zen3",
					     "zen4",	  "zen5" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct cpu *cpu = boot(names[i]) + i % 2;
		struct block *block = assemble(LOAD_RAX MULSD DIV_RCX LOCK_INC ADD_RAX DEC_JNZ);
		u64 sum = 0;

		for (int round = 0; round < 20000; round++) {
			random_access(cpu);
			execute(cpu, block, 64 + cpu_random(cpu, 1 << 22), cpu_random(cpu, 2));
		}
		for (int signal = SIG_LIGHT; signal < SIG_INSTRUCTIONS; signal++)
			sum += cpu->core.signals[signal];
		assert_int_equal(sum, cpu->core.signals[SIG_SLOTS]);
		assert_int_equal(cpu->core.signals[SIG_INSTRUCTIONS], 20000 * 7);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chains_cost_their_latency),
		cmocka_unit_test(each_core_has_timings_of_its_own),
		cmocka_unit_test(streams_run_at_the_bandwidth),
		cmocka_unit_test(only_independent_misses_overlap),
		cmocka_unit_test(caches_stay_coherent),
		cmocka_unit_test(the_predictor_learns_a_pattern),
		cmocka_unit_test(interrupts_skid_and_some_are_late),
		cmocka_unit_test(time_is_shared_by_the_cpus_awake),
		cmocka_unit_test(every_slot_has_one_cause_however_the_pmu_is_programmed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
