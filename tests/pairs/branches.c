// SPDX-License-Identifier: GPL-2.0-only
// Loops that mispredict, most with a second limit behind that one.
#include "pairs.h"

static volatile uint32_t kept[COUNT];
static volatile uint64_t slots[16];

// It misses by falling through as often as by jumping.
NAMED static size_t filter(const uint8_t *in)
{
	size_t found = 0;

	for (uint32_t i = 0; i < COUNT; i++) {
		if (in[i] < 48)
			kept[found++ % 64] = i;
	}
	return found;
}

static void filter_pass(unsigned int cured, size_t number)
{
	filter(bytes);
}
PAIR(filter, MISPREDICTIONS, NULL);

// Most of its time is useful work.
NAMED static void busy_branch(const uint8_t *in)
{
	for (uint64_t i = 0; i < COUNT; i++) {
#pragma GCC unroll 12
		for (uint64_t k = 0; k < 12; k++)
			slots[k] = (i ^ (k + 77)) + ((i + k) >> 2);
		if (in[i] & 128)
			slots[15] = i;
	}
}

static void busy_branch_pass(unsigned int cured, size_t number)
{
	busy_branch(bytes);
}
PAIR(busy_branch, MISPREDICTIONS, NULL);

// A branch beside a chain of `steps` multiplications, which runs on during its penalty.
static inline __attribute__((always_inline)) uint64_t beside(int steps, int streams)
{
	uint64_t state[8] = { 1, 2, 3, 4, 5, 6, 7, 8 }, factor = 0x9e3779b1;
	const uint8_t *end = bytes + COUNT;

	KEEP(factor);
	for (const uint8_t *in = bytes; in < end; in += streams) {
#pragma GCC unroll 8
		for (int k = 0; k < streams; k++) {
#pragma GCC unroll 8
			for (int step = 0; step < steps; step++) {
				state[k] *= factor;
				KEEP(state[k]);
			}
			if (in[k] & 128)
				slots[0] = factor;
		}
	}
	return state[0];
}

NAMED static uint64_t short_chain_branch(void)
{
	return beside(2, 1);
}

static void short_chain_branch_pass(unsigned int cured, size_t number)
{
	(void)(cured & CHAIN ? beside(2, 4) : short_chain_branch());
}
PAIR(short_chain_branch, MISPREDICTIONS | CHAIN, NULL);

NAMED static uint64_t long_chain_branch(void)
{
	return beside(8, 1);
}

static void long_chain_branch_pass(unsigned int cured, size_t number)
{
	(void)(cured & CHAIN ? beside(8, 8) : long_chain_branch());
}
PAIR(long_chain_branch, MISPREDICTIONS | CHAIN, NULL);

// Here the branch waits for the chain, so their costs add up.
NAMED static uint64_t coin_toss(uint64_t state)
{
	for (size_t i = 0; i < COUNT; i++) {
		state = next_random(state) ^ state >> 31;
		if (state >> 63)
			slots[0] = i;
	}
	return state;
}

static uint64_t coin_toss_without_branch(uint64_t state)
{
	for (size_t i = 0; i < COUNT; i++) {
		state = next_random(state) ^ state >> 31;
		slots[state >> 63] = i;
	}
	return state;
}

static void coin_toss_pass(unsigned int cured, size_t number)
{
	(void)(cured ? coin_toss_without_branch(number) : coin_toss(number));
}
PAIR(coin_toss, MISPREDICTIONS, NULL);

NAMED static double circle(void)
{
	return 3.14;
}

NAMED static double square(void)
{
	return 4;
}

static double (*volatile const shapes[])(void) = { circle, square };

// No floating-point register outlives a call, so the sum is a chain through the stack.
NAMED static double virtual_sum(const uint8_t *in)
{
	double sum = 0;

	for (size_t i = 0; i < COUNT; i++)
		sum += shapes[in[i] >> 7]();
	return sum;
}

static double virtual_sums(const uint8_t *in)
{
	double sums[4] = { 0 };

	for (size_t i = 0; i < COUNT; i += 4) {
#pragma GCC unroll 4
		for (int k = 0; k < 4; k++)
			sums[k] += shapes[in[i + k] >> 7]();
	}
	return sums[0] + sums[1] + sums[2] + sums[3];
}

static void virtual_sum_pass(unsigned int cured, size_t number)
{
	sink = cured & CHAIN ? virtual_sums(bytes) : virtual_sum(bytes);
}
PAIR(virtual_sum, MISPREDICTIONS | CHAIN, NULL);

NAMED static void note_if_large(uint8_t value)
{
	if (value > 100)
		slots[1] = value;
}

// The loop's own branches are all predicted.
NAMED static void calls_a_branch(const uint8_t *in)
{
	for (uint64_t i = 0; i < COUNT; i++) {
		slots[2] = i * 3;
		slots[3] = i >> 2;
		note_if_large(in[i]);
	}
}

static void calls_a_branch_pass(unsigned int cured, size_t number)
{
	calls_a_branch(bytes);
}
PAIR(calls_a_branch, MISPREDICTIONS, NULL);

// Each case has a dispatch of its own, and no block runs in every iteration.
NAMED static void threaded_code(const uint8_t *in)
{
	static const void *const cases[] = { &&add, &&shift, &&flip, &&triple };
	const uint8_t *end = in + COUNT - 1;

#define NEXT()           \
	if (++in == end) \
		return;  \
	goto *cases[*in >> 6]
	NEXT();
add:
	slots[0] = *in + 5;
	NEXT();
shift:
	slots[1] = *in >> 1;
	NEXT();
flip:
	slots[2] = ~*in;
	NEXT();
triple:
	slots[3] = *in * 3UL;
	NEXT();
}

static void threaded_code_pass(unsigned int cured, size_t number)
{
	threaded_code(bytes);
}
PAIR(threaded_code, MISPREDICTIONS, NULL);

// The way back for long codes is a second loop to the compiler, but not to its author.
NAMED static void rare_goto(const uint8_t *in)
{
	for (uint64_t i = 0; i < COUNT; i++) {
		uint64_t code = in[i];
again:
		slots[4] = code * 5 + i;
		slots[5] = code ^ i;
		KEEP(code);
		if (code > 200) {
			code -= 60;
			goto again;
		}
		slots[6] = i;
	}
}

static void rare_goto_pass(unsigned int cured, size_t number)
{
	rare_goto(bytes);
}
PAIR(rare_goto, MISPREDICTIONS, NULL);

// It takes a whole line from memory for each decision.
static inline void decide_on(const uint64_t *records, size_t words)
{
	const uint8_t *in = bytes;

	for (size_t i = 0; i < COUNT; i++) {
		slots[7] = records[words * i];
		if (in[i] & 128)
			slots[8] = i;
	}
}

NAMED static void branch_on_stream(const uint64_t *records)
{
	decide_on(records, 8);
}

static void branch_on_stream_pass(unsigned int cured, size_t number)
{
	if (cured & BANDWIDTH)
		decide_on(window(number % (ARENA_BYTES / 64 / COUNT), 8UL * COUNT, 0), 1);
	else
		branch_on_stream(window(number, 64UL * COUNT, 0));
}
PAIR(branch_on_stream, MISPREDICTIONS | BANDWIDTH, NULL);
