// SPDX-License-Identifier: GPL-2.0-only
// The memory that we share with the sandboxed process, and the messages that pass between us.
#pragma once

#include "probe/probe.h"

// Where that process has each part. They lie far apart, so that running off one faults.
#define JOB_ADDRESS 0x50000000	 // it can only read this
#define CODE_ADDRESS 0x51000000	 // and only read or run this
#define TIMES_ADDRESS 0x53000000 // like the scratch memory, this is written by untrusted code

#define HARNESS_BYTES 4096 // at the start of the code
#define CODE_BYTES (128 << 10)
#define MAX_RUNS 256 // a power of two
#define VECTOR_BYTES 64

// The widest registers that the code needs to have filled.
enum vector_level {
	VECTORS_NONE,
	VECTORS_SSE,
	VECTORS_AVX,
	VECTORS_AVX512,
};

// The harness times each run in turn.
struct job {
	uint8_t vectors[VECTOR_REGISTERS][VECTOR_BYTES];
	uint64_t registers[GENERAL_REGISTERS];
	uint64_t entries[MAX_RUNS];
	uint32_t passes[MAX_RUNS];
	uint32_t run_count;
	uint32_t vector_level;
	uint32_t restored_words;
	uint8_t restored[SCRATCH_RESTORED_BYTES];
};

struct times {
	uint32_t run;	 // the current one
	uint32_t passes; // that it has left, unless a register counts them
	uint32_t start;	 // of that run, by the time-stamp counter
	uint32_t ticks[MAX_RUNS];
};

#define PAGE_ALIGNED __attribute__((aligned(4096)))

struct arena {
	struct job job PAGE_ALIGNED;
	uint8_t code[CODE_BYTES] PAGE_ALIGNED;
	uint8_t scratch[SCRATCH_BYTES] PAGE_ALIGNED;
	struct times times PAGE_ALIGNED;
};

// Every job ends in a signal; a finished one in SIGTRAP at the harness's end. The process's first
// message has signal 0, and says that it is confined.
struct stop {
	uint64_t signal;
	uint64_t address; // of the instruction
};
