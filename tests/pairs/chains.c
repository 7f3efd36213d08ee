// SPDX-License-Identifier: GPL-2.0-only
// Loops that wait for their own results, or for one unit.
#include <string.h>

#include "pairs.h"

#define BLOCK (BLOCK_BYTES / 8)

static inline __attribute__((always_inline)) double add_up(const double *in, size_t count, int ways)
{
	double sums[12] = { 0 }, sum = 0;

	for (const double *end = in + count - count % ways; in < end; in += ways) {
#pragma GCC unroll 12
		for (int k = 0; k < ways; k++)
			sums[k] += in[k];
	}
#pragma GCC unroll 12
	for (int k = 0; k < ways; k++)
		sum += sums[k];
	return sum;
}

NAMED static double sum_cached(const double *in)
{
	return add_up(in, BLOCK, 1);
}

static void sum_cached_pass(unsigned int cured, size_t number)
{
	for (int i = 0; i < COUNT / BLOCK; i++)
		sink = cured ? add_up((double *)arena, BLOCK, 12) : sum_cached((double *)arena);
}
PAIR(sum_cached, CHAIN, NULL);

NAMED static double sum_streamed(const double *in)
{
	return add_up(in, BLOCK, 1);
}

static void sum_streamed_pass(unsigned int cured, size_t number)
{
	for (int i = 0; i < COUNT / BLOCK; i++) {
		const double *in =
			window(number * (COUNT / BLOCK) + i, BLOCK_BYTES, cured & BANDWIDTH);

		sink = cured & CHAIN ? add_up(in, BLOCK, 12) : sum_streamed(in);
	}
}
PAIR(sum_streamed, CHAIN | BANDWIDTH, NULL);

// `extra` instructions of other work stand beside each step of the hash.
static inline __attribute__((always_inline)) uint64_t hash(int ways, int extra)
{
	uint64_t states[8] = { 1, 2, 3, 4, 5, 6, 7, 8 }, prime = 0x100000001b3;
	const uint8_t *end = bytes + COUNT - COUNT % ways;

	KEEP(prime);
	for (const uint8_t *in = bytes; in < end; in += ways) {
#pragma GCC unroll 8
		for (int k = 0; k < ways; k++) {
			states[k] = (states[k] ^ in[k]) * prime;
			KEEP(states[k]);
			states[k] *= prime;
			KEEP(states[k]);
#pragma GCC unroll 16
			for (int i = 0; i < extra; i++) {
				uint64_t other = (uint64_t)in + i + 1;

				KEEP(other);
			}
		}
	}
	return states[0];
}

NAMED static uint64_t hash_beside_work(void)
{
	return hash(1, 12);
}

static void hash_beside_work_pass(unsigned int cured, size_t number)
{
	(void)(cured ? hash(4, 12) : hash_beside_work());
}
PAIR(hash_beside_work, CHAIN, NULL);

// Its additions look like loop counters, but unrolling does not remove them.
static inline __attribute__((always_inline)) uint64_t tally(int ways)
{
	uint64_t states[4] = { 1, 2, 3, 4 }, counts[6] = { 0 }, prime = 0x100000001b3;

	KEEP(prime);
	for (size_t i = 0; i < COUNT; i += ways) {
#pragma GCC unroll 4
		for (int k = 0; k < ways; k++) {
#pragma GCC unroll 18
			for (int step = 0; step < 18; step++) {
				states[k] *= step % 6 ? 1 : prime;
				counts[step % 6] += 3;
				__asm__ volatile("" : "+r"(states[k]), "+r"(counts[step % 6]));
			}
		}
	}
	return states[0];
}

NAMED static uint64_t hash_beside_counts(void)
{
	return tally(1);
}

static void hash_beside_counts_pass(unsigned int cured, size_t number)
{
	(void)(cured ? tally(4) : hash_beside_counts());
}
PAIR(hash_beside_counts, CHAIN, NULL);

NAMED static uint64_t three_hashes(void)
{
	return hash(3, 0);
}

static void three_hashes_pass(unsigned int cured, size_t number)
{
	(void)(cured ? hash(8, 0) : three_hashes());
}
PAIR(three_hashes, CHAIN, NULL);

// As unoptimised code has it.
NAMED static void total_in_memory(volatile uint64_t *total, const uint8_t *in)
{
	for (size_t i = 0; i < COUNT; i++)
		*total += in[i] * 5UL;
}

NAMED static void total_in_register(uint64_t *restrict total, const uint8_t *in)
{
	for (size_t i = 0; i < COUNT; i++)
		*total += in[i] * 5UL;
}

static void total_in_memory_pass(unsigned int cured, size_t number)
{
	if (cured)
		total_in_register((uint64_t *)arena, bytes);
	else
		total_in_memory((uint64_t *)arena, bytes);
}
PAIR(total_in_memory, CHAIN, NULL);

static uint32_t bins[4][260];

// Nothing in the code shows the chain: the bytes are all the same.
NAMED static void same_bin(const uint8_t *in)
{
	for (size_t i = 0; i < COUNT; i++)
		bins[0][in[i]]++;
}

static void four_tables(const uint8_t *in)
{
	for (size_t i = 0; i < COUNT; i += 4) {
#pragma GCC unroll 4
		for (int k = 0; k < 4; k++)
			bins[k][in[i + k]]++;
	}
}

static void same_bin_pass(unsigned int cured, size_t number)
{
	(cured ? four_tables : same_bin)((uint8_t *)arena);
}

static void make_bytes_equal(unsigned int cured)
{
	memset(arena, 7, COUNT);
}
PAIR(same_bin, CHAIN, make_bytes_equal);

NAMED static void divisions(double *values, double by)
{
	for (size_t i = 0; i < BLOCK; i++)
		values[i] = (values[i] + 1) / by;
}

NAMED static void multiplications(double *values, double by)
{
	for (size_t i = 0; i < BLOCK; i++)
		values[i] = (values[i] + 1) * by;
}

static void divisions_pass(unsigned int cured, size_t number)
{
	for (int i = 0; i < COUNT / BLOCK; i++) {
		if (cured)
			multiplications((double *)arena, 1 / 3.0);
		else
			divisions((double *)arena, 3);
	}
}
PAIR(divisions, THROUGHPUT, NULL);
