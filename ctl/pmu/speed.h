// SPDX-License-Identifier: GPL-2.0-only
// How fast each design of core does each kind of work, for loops that cannot be timed.
#pragma once

#include <stdint.h>

// What can limit a loop's throughput. Where two explain as much, the earlier is the more telling.
enum unit {
	UNIT_FORWARDING,
	UNIT_DIVIDER,
	UNIT_GATHERS,
	UNIT_LOCKS,
	UNIT_MULTIPLIER,
	UNIT_SHUFFLES,
	UNIT_STORES,
	UNIT_LOADS,
	UNIT_VECTORS,
	UNIT_BRANCHES,
	UNIT_INTEGERS,
	UNIT_FETCH, // only timing can tell it from the next
	UNIT_ISSUE,
	UNITS,
};

enum work {
	WORK_NONE, // nops, plain loads and stores, and moves that renaming does away with
	WORK_SIMPLE,
	WORK_SHIFT,
	WORK_BRANCH,
	WORK_BIT_COUNT,
	WORK_BIT_DEPOSIT,
	WORK_CRC,
	WORK_MULTIPLY,
	WORK_DIVIDE_32,
	WORK_DIVIDE_64,
	WORK_LOCKED,
	WORK_VECTOR,
	WORK_VECTOR_SHIFT,
	WORK_VECTOR_MULTIPLY,
	WORK_VECTOR_MULTIPLY_32,
	WORK_SHUFFLE,
	WORK_PERMUTE, // across 128-bit lanes
	WORK_HORIZONTAL,
	WORK_FP_ADD,
	WORK_FP_COMPARE,
	WORK_FP_MULTIPLY,
	WORK_FMA,
	WORK_FP_DIVIDE_32,
	WORK_FP_DIVIDE_64,
	WORK_ROOT_32,
	WORK_ROOT_64,
	WORK_CONVERT,
	WORK_TRANSFER, // between a vector register and a general one, or the flags
	WORK_CRYPTO,
	WORK_GATHER, // of eight elements
	WORKS,
};

// In cycles.
struct work_speed {
	float latency;
	float interval; // between starts, when none waits for another
};

struct core_speeds {
	uint32_t where;
	const char *name;
	// How many can start in a cycle.
	float issue, integers, vectors, loads, stores, vector_loads, vector_stores, taken_branches;
	// Wider vectors go through these in several parts.
	uint16_t vector_bits, divider_bits;
	// Latencies of a load: from L1, from a store, and from stores that cannot be forwarded.
	float load, vector_load, forward, vector_forward, failed_forward;
};

// Never NULL: a design without figures gets Skylake's.
const struct core_speeds *core_speeds_find(uint32_t design);
struct work_speed work_speed(const struct core_speeds *core, enum work work);
// UNIT_ISSUE for work that needs nothing more.
enum unit work_unit(enum work work);
// "the divider"
const char *unit_name(enum unit unit);
