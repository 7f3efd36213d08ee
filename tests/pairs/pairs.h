// SPDX-License-Identifier: GPL-2.0-only
// A pair is a slow loop, named as the pair is, and the changes that annotate advises for it.
#pragma once

#include "../workloads/workload.h"

enum cure {
	MISPREDICTIONS = 1, // the data is sorted, or the branch is gone
	MISSES = 2,	    // the data is shrunk, or laid out in order
	STORES = 4,	    // likewise
	BANDWIDTH = 8,	    // the passes work on one block, or the used fields are packed
	CHAIN = 16,	    // several accumulators
	THROUGHPUT = 32,    // the busiest unit is spared
};

// Of each pass.
#define COUNT 8192
#define ARENA_BYTES (8 << 20)
#define BLOCK_BYTES (8 << 10)

struct pair {
	const char *name;
	unsigned int cures; // that it has
	// Each pass does the same amount of work, whatever has been cured.
	void (*pass)(unsigned int cured, size_t number);
	void (*prepare)(unsigned int cured); // may be NULL
};

#define PAIR(name, cures, prepare)                                                     \
	static const struct pair name##_pair                                           \
		__attribute__((used, section("pairs"), aligned(32))) = { #name, cures, \
									 name##_pass, prepare }

// COUNT of them, random, and sorted once mispredictions are cured. Passes get different ones.
extern uint8_t *bytes;
// These stay random.
extern uint32_t numbers[COUNT];
extern char *arena;
extern volatile double sink;

// Keeps the compiler from removing a branch, or from folding steps together.
#define KEEP(value) __asm__ volatile("" : "+r"(value))

// The next `size` bytes of the arena, or with `cached` always the first.
static inline void *window(size_t number, size_t size, int cached)
{
	return arena + (cached ? 0 : number % (ARENA_BYTES / size) * size);
}

// For indexes of 8-byte elements.
static inline uint32_t mask_of(int cached)
{
	return (cached ? BLOCK_BYTES : ARENA_BYTES) / 8 - 1;
}
