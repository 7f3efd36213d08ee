// SPDX-License-Identifier: GPL-2.0-only
// Prints a JSON object with each kernel's cycles for an item, by the clock, and how often each of
// its instructions runs for one, by single steps. It shares nothing with the tool's own stopwatch.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <x86intrin.h>

#include "kernel.h"

#define CALLS 20  // in a timing
#define TRIES 10  // of which the fastest counts
#define ROUNDS 15 // of those, spread over the run; the median counts
#define TRAP_FLAG 0x100
#define MAX_CODE (1 << 20)
#define MAX_KERNELS 128

#define LINED_UP __attribute__((aligned(64)))
LINED_UP uint8_t u8s[4 * ITEMS + SLACK], letters[ITEMS + SLACK], steps[ITEMS + SLACK], map8[4096];
LINED_UP int16_t i16s[2 * ITEMS + SLACK], to16[2 * ITEMS + SLACK];
LINED_UP uint32_t u32s[ITEMS + SLACK], more_u32s[ITEMS + SLACK], map32[256], order[ITEMS];
LINED_UP uint64_t u64s[ITEMS + SLACK], to64[ITEMS + SLACK];
LINED_UP float f32s[ITEMS + SLACK], more_f32s[ITEMS + SLACK], tof32[ITEMS + SLACK];
LINED_UP double f64s[ITEMS + SLACK], more_f64s[ITEMS + SLACK], tof64[ITEMS + SLACK];
LINED_UP struct item list[ITEMS];
LINED_UP uint8_t to8[4 * ITEMS + SLACK];
LINED_UP uint32_t to32[ITEMS + SLACK], tallies[4][256];
uint32_t prime = 65521;
__m256i results[4];

extern const struct kernel __start_kernels[], __stop_kernels[];
extern const char __executable_start[];

static void make_data(void)
{
	for (size_t i = 0; i < sizeof(u8s); i++) {
		u8s[i] = lrand48();
		map8[i % sizeof(map8)] = lrand48() % 16;
		i16s[i / 2] = mrand48();
	}
	for (size_t i = 0; i < ITEMS + SLACK; i++) {
		letters[i] = i % 8 == 7 ? ' ' : 'a' + lrand48() % 26;
		steps[i] = i % 3;
		u32s[i] = mrand48();
		more_u32s[i] = mrand48();
		map32[i % 256] = mrand48();
		u64s[i] = (uint64_t)mrand48() << 32 ^ lrand48();
		f32s[i] = f64s[i] = 0.5 + drand48();
		more_f32s[i] = more_f64s[i] = 0.5 + drand48();
		order[i % ITEMS] = i * 389 % ITEMS;
		list[i % ITEMS] =
			(struct item){ &list[(i * 13 + 7) % ITEMS], lrand48(), drand48() };
	}
}

// Six cycles an item on every core.
static __attribute__((noinline)) void six_cycles(size_t items)
{
	size_t value = items;

	for (size_t i = 0; i < items; i++)
		__asm__ volatile(".rept 3; xor %1, %0; add %1, %0; .endr"
				 : "+r"(value)
				 : "r"(items));
}

static double fastest_ns(void (*run)(size_t), size_t items)
{
	double least = INFINITY;

	for (int i = 0; i < TRIES; i++) {
		struct timespec from, to;

		clock_gettime(CLOCK_MONOTONIC, &from);
		for (int j = 0; j < CALLS; j++) {
			run(items);
			_mm_lfence();
		}
		clock_gettime(CLOCK_MONOTONIC, &to);
		least = fmin(least, 1e9 * (double)(to.tv_sec - from.tv_sec) +
					    (double)(to.tv_nsec - from.tv_nsec));
	}
	return least;
}

static double further_ns(void (*run)(size_t))
{
	return fastest_ns(run, ITEMS) - fastest_ns(run, ITEMS / 2);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static volatile int runs[MAX_CODE], weight;

static void count_step(int signal, siginfo_t *info, void *context)
{
	size_t offset =
		((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - (size_t)__executable_start;

	if (offset < MAX_CODE)
		runs[offset] += weight;
}

static __attribute__((noinline)) void step(void (*run)(size_t), size_t items, int sign)
{
	weight = sign;
	__writeeflags(__readeflags() | TRAP_FLAG);
	run(items);
	__writeeflags(__readeflags() & ~TRAP_FLAG);
}

static void print_runs(void (*run)(size_t), int items)
{
	const char *comma = "";

	step(run, items, 1);
	step(run, items / 2, -1);
	for (size_t i = 0; i < MAX_CODE; i++) {
		if (runs[i] > 0) {
			printf("%s\"%zu\": %f", comma, i, 2.0 * runs[i] / items);
			comma = ", ";
		}
		runs[i] = 0;
	}
}

// The argument is how many items to step through, which is slow.
int main(int argc, char **argv)
{
	static double cycles[MAX_KERNELS][ROUNDS];
	size_t count = __stop_kernels - __start_kernels;

	if (argc != 2 || count > MAX_KERNELS)
		return 1;
	make_data();
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < count; i++)
			cycles[i][round] =
				6 * further_ns(__start_kernels[i].run) / further_ns(six_cycles);
	}
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = count_step, .sa_flags = SA_SIGINFO }, NULL);
	for (size_t i = 0; i < count; i++) {
		qsort(cycles[i], ROUNDS, sizeof(double), ascending);
		printf("%c\"%s\": {\"cycles\": %f, \"runs\": {", i ? ',' : '{',
		       __start_kernels[i].name, cycles[i][ROUNDS / 2]);
		print_runs(__start_kernels[i].run, (int)strtol(argv[1], NULL, 10));
		puts("}}");
	}
	puts("}");
}
