// SPDX-License-Identifier: GPL-2.0-only
// `pairs` lists the pairs, `pairs run NAME` runs one's slow loop for a profiler, and `pairs time
// NAME` prints, as JSON, how long a pass takes with each combination of its cures.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <x86intrin.h>

#include "pairs.h"

// Of the time stamp counter. The first gives some 500 samples on the emulated machine.
#define PROFILED_TICKS 20000000
#define TIMED_TICKS 400000
#define TIMINGS 3
#define BATCHES 6
#define HUGE_PAGE (2 << 20)

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names
extern const struct pair __start_pairs[], __stop_pairs[];

// Too many for a predictor to learn by heart.
static uint8_t pool[BATCHES][COUNT];
uint8_t *bytes;
uint32_t numbers[COUNT];
char *arena;
volatile double sink;

static void prepare(const struct pair *pair, unsigned int cured)
{
	uint64_t random = 1;

	bytes = pool[0];
	for (size_t i = 0; i < sizeof(pool); i++) {
		random = next_random(random);
		pool[i / COUNT][i % COUNT] =
			cured & MISPREDICTIONS ? i % COUNT * 256 / COUNT : random >> 56;
		numbers[i % COUNT] = random >> 24;
	}
	if (pair->prepare)
		pair->prepare(cured);
}

// Returns the ticks of a pass.
static double run(const struct pair *pair, unsigned int cured, uint64_t ticks)
{
	static size_t number;
	uint64_t start = __rdtsc();
	double passes = 0;

	for (; __rdtsc() - start < ticks; passes++) {
		bytes = pool[number % BATCHES];
		pair->pass(cured, number++);
	}
	return (double)(__rdtsc() - start) / passes;
}

static void print_time(const struct pair *pair, unsigned int cured)
{
	static const char *const names[] = { "mispredictions", "misses", "stores",
					     "bandwidth",      "chain",	 "throughput" };
	double least = 0;
	int listed = 0;

	prepare(pair, cured);
	for (int i = 0; i < TIMINGS; i++) {
		double ticks = run(pair, cured, TIMED_TICKS);

		least = !i || ticks < least ? ticks : least;
	}
	fputs("{\"cured\": [", stdout);
	for (unsigned int i = 0; cured >> i; i++) {
		if (cured >> i & 1)
			printf("%s\"%s\"", listed++ ? ", " : "", names[i]);
	}
	printf("], \"ticks\": %.0f}\n", least);
}

// Reading and writing each page gives it memory of its own, and leaves none of it in cache.
static void make_arena(void)
{
	arena = aligned_alloc(HUGE_PAGE, ARENA_BYTES);
	if (!arena)
		err(1, "no memory");
	madvise(arena, ARENA_BYTES, MADV_HUGEPAGE);
	for (size_t i = 0; i < ARENA_BYTES; i += 4096)
		((volatile char *)arena)[i] = 0;
}

int main(int argc, char **argv)
{
	const struct pair *pair = __start_pairs;

	for (; pair < __stop_pairs && (argc < 3 || strcmp(argv[2], pair->name) != 0); pair++) {
		if (argc == 1)
			puts(pair->name);
	}
	if (argc == 1)
		return 0;
	if (pair == __stop_pairs)
		errx(2, "usage: %s [run|time NAME]", argv[0]);
	make_arena();
	if (!strcmp(argv[1], "run")) {
		prepare(pair, 0);
		run(pair, 0, PROFILED_TICKS);
		return 0;
	}
	for (unsigned int cured = 0; cured <= pair->cures; cured++) {
		if (!(cured & ~pair->cures))
			print_time(pair, cured);
	}
	return 0;
}
