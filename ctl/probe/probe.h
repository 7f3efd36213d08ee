// SPDX-License-Identifier: GPL-2.0-only
// A loop to be timed: instructions from a binary, and what to run them on.
#pragma once

#include "base/alloc.h"
#include "symbols/instruction.h"

// The only memory that is meant to be touched. It lies low enough for a displacement to reach.
#define SCRATCH_ADDRESS 0x52000000
#define SCRATCH_BYTES (160 << 10)
// Its first bytes are put back before every run, which suits variables that live in memory.
#define SCRATCH_RESTORED_BYTES 8192
#define MAX_PROBE_STEPS 1536
#define NO_STEP UINT32_MAX

// What memory or a vector register holds.
enum pattern {
	PATTERN_ZEROS,
	PATTERN_NUMBERS, // ordinary as floats and as doubles, and large as integers
	PATTERN_ONES,
	PATTERN_RANDOM,
	// Random, but fit to be an index or a divisor, in elements of 1, 2, 4 and 8 bytes.
	PATTERN_SMALL,
	PATTERNS = PATTERN_SMALL + 4,
};

struct fill {
	uint32_t address, size;
	enum pattern pattern;
};

struct probe_step {
	const struct instruction *is;
	const uint8_t *code;
	int64_t shift;	      // is added to its memory operand's address
	uint32_t pinned;      // if not 0, the address that replaces that operand
	register_set refresh; // these get a constant first, which cuts what they depended on
	bool taken;	      // the next step is not the next instruction
	bool dropped;	      // it keeps its issue slot, and does no work
	bool guarded;	      // a division whose operands are made safe first
};

// One pass runs all the steps, and then the first follows again.
struct probe {
	VEC(struct probe_step) steps;
	uint64_t registers[GENERAL_REGISTERS];
	uint32_t refreshed[GENERAL_REGISTERS]; // what a refresh gives them
	uint8_t vectors[VECTOR_REGISTERS];     // an enum pattern each
	VEC(struct fill) fills;
	uint32_t restored;   // bytes in use at the start of the scratch memory
	uint32_t max_passes; // beyond which the addresses would leave the L1 cache
	uint32_t padding;    // nops that are added to a pass
	uint32_t unrolled;   // if not 0, this many passes share one taken branch
};

// A copy whose steps may be changed.
struct probe probe_copy(const struct probe *probe);
void probe_free(struct probe *probe);
// `scratch` is our own mapping of that memory.
void probe_fill(const struct probe *probe, uint8_t *scratch);
// PATTERN_BYTES of it, after which it repeats.
const uint8_t *pattern_bytes(enum pattern pattern);

#define PATTERN_BYTES 1024
