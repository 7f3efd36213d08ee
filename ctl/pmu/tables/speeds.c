// SPDX-License-Identifier: GPL-2.0-only
// Typical figures, in cycles, for the commonest instruction of each kind. Those of Haswell, Skylake
// and Zen 2 and 3 mostly follow LLVM 14's scheduling models, and Zen 5's were fitted to timings of
// one. The others are estimates that no silicon has checked.
#include "base/alloc.h"
#include "pmu/design.h"
#include "pmu/speed.h"

#define FAMILIES 8

// clang-format off
// The first row that matches wins.
static const struct core_speeds cores[FAMILIES] = {
	//                                  starts in a cycle        vector bits  latencies of loads
	{ HSW | BDW,         "Haswell",     4, 4, 3, 2, 1, 2, 1, 1,  256, 128,    5, 6, 5, 6, 15 },
	{ SKL | OTHER_INTEL, "Skylake",     4, 4, 3, 2, 1, 2, 1, 1,  256, 128,    5, 6, 5, 5, 15 },
	{ ICL,               "Ice Lake",    5, 4, 3, 2, 2, 2, 2, 1,  256, 128,    5, 6, 5, 6, 18 },
	{ GLC_ON,            "Golden Cove", 6, 5, 3, 3, 2, 3, 2, 1,  256, 128,    5, 6, 1, 6, 19 },
	{ E_CORES,           "Gracemont",   5, 4, 3, 2, 2, 2, 2, 1,  128, 128,    3, 6, 1, 7, 12 },
	{ ZEN1 | ZEN2,       "Zen 2",       5, 4, 4, 2, 1, 2, 1, 1,  256, 256,    4, 7, 1, 9, 18 },
	{ ZEN3 | ZEN4 | OTHER_AMD, "Zen 3", 6, 4, 4, 3, 2, 2, 1, 1,  256, 256,    4, 7, 1, 9, 18 },
	{ ZEN5,              "Zen 5",       8, 6, 4, 4, 2, 2, 2, 1,  512, 512,    4, 7, 1, 9, 14 },
};

// Latency and interval, in the order of the cores above.
static const struct work_speed works[WORKS][FAMILIES] = {
	[WORK_SIMPLE] = { {1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0}, {1, 0} },
	[WORK_SHIFT] = { {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.25}, {1, 0.5}, {1, 0.5}, {1, 0.33} },
	[WORK_BRANCH] = { {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.33} },
	[WORK_BIT_COUNT] = { {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 1}, {1, 0.25}, {1, 0.25}, {1, 0.25} },
	[WORK_BIT_DEPOSIT] = { {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 1}, {100, 100}, {3, 1}, {3, 0.33} },
	[WORK_CRC] = { {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 0.33} },
	[WORK_MULTIPLY] = { {3, 1}, {3, 1}, {3, 1}, {3, 1}, {3, 0.5}, {3, 1}, {3, 1}, {3, 0.33} },
	[WORK_DIVIDE_32] = { {26, 9}, {26, 6}, {12, 6}, {12, 6}, {14, 6}, {25, 25}, {12, 6}, {12, 6} },
	[WORK_DIVIDE_64] = { {40, 25}, {40, 24}, {15, 10}, {15, 10}, {18, 8}, {41, 41}, {14, 8}, {14, 7} },
	[WORK_LOCKED] = { {19, 19}, {18, 18}, {18, 18}, {18, 18}, {18, 18}, {17, 17}, {8, 8}, {17, 17} },
	[WORK_VECTOR] = { {1, 0.5}, {1, 0.33}, {1, 0.33}, {1, 0.33}, {1, 0.33}, {1, 0.33}, {1, 0.25}, {2, 0.25} },
	[WORK_VECTOR_SHIFT] = { {1, 1}, {1, 0.5}, {1, 0.5}, {1, 0.5}, {1, 0.33}, {1, 1}, {1, 0.5}, {2, 0.5} },
	[WORK_VECTOR_MULTIPLY] = { {5, 1}, {5, 0.5}, {5, 0.5}, {5, 0.5}, {4, 0.5}, {4, 1}, {3, 0.5}, {3, 0.5} },
	[WORK_VECTOR_MULTIPLY_32] = { {10, 2}, {10, 1}, {10, 1}, {10, 1}, {4, 1}, {4, 1}, {3, 0.5}, {3, 0.5} },
	[WORK_SHUFFLE] = { {1, 1}, {1, 1}, {1, 0.5}, {1, 0.5}, {1, 0.33}, {1, 0.5}, {1, 0.5}, {2, 0.25} },
	[WORK_PERMUTE] = { {3, 1}, {3, 1}, {3, 1}, {3, 1}, {4, 1}, {4, 1}, {4, 1}, {4, 0.5} },
	[WORK_HORIZONTAL] = { {5, 2}, {6, 2}, {6, 2}, {6, 2}, {6, 3}, {7, 2}, {6, 2}, {5, 2} },
	[WORK_FP_ADD] = { {3, 1}, {4, 0.5}, {4, 0.5}, {2, 0.5}, {3, 0.5}, {3, 0.5}, {3, 0.5}, {2, 0.5} },
	[WORK_FP_COMPARE] = { {3, 1}, {4, 0.5}, {4, 0.5}, {4, 0.5}, {3, 0.5}, {1, 0.5}, {1, 0.5}, {2, 0.5} },
	[WORK_FP_MULTIPLY] = { {5, 0.5}, {4, 0.5}, {4, 0.5}, {4, 0.5}, {4, 0.5}, {3, 0.5}, {3, 0.5}, {3, 0.5} },
	[WORK_FMA] = { {5, 0.5}, {4, 0.5}, {4, 0.5}, {4, 0.5}, {6, 0.5}, {5, 0.5}, {4, 0.5}, {4, 0.5} },
	[WORK_FP_DIVIDE_32] = { {13, 7}, {11, 3}, {11, 3}, {11, 3}, {11, 5}, {10, 3}, {11, 3}, {10, 2.5} },
	[WORK_FP_DIVIDE_64] = { {20, 14}, {14, 4}, {14, 4}, {14, 4}, {14, 8}, {13, 5}, {13, 5}, {13, 4} },
	[WORK_ROOT_32] = { {11, 7}, {12, 3}, {12, 3}, {12, 3}, {13, 6}, {14, 5}, {15, 5}, {14, 4.5} },
	[WORK_ROOT_64] = { {16, 14}, {18, 6}, {18, 6}, {18, 6}, {19, 12}, {20, 9}, {21, 9}, {20, 7.5} },
	[WORK_CONVERT] = { {4, 1}, {5, 1}, {5, 1}, {5, 1}, {5, 1}, {4, 1}, {4, 1}, {4, 1} },
	[WORK_TRANSFER] = { {2, 1}, {3, 1}, {3, 1}, {3, 1}, {4, 1}, {4, 1}, {4, 1}, {6, 1} },
	[WORK_CRYPTO] = { {7, 1}, {4, 1}, {3, 0.5}, {3, 0.5}, {4, 1}, {4, 0.5}, {4, 0.5}, {4, 0.5} },
	[WORK_GATHER] = { {22, 10}, {22, 5}, {22, 5}, {24, 4}, {40, 24}, {30, 16}, {30, 9}, {30, 12} },
};
// clang-format on

const struct core_speeds *core_speeds_find(uint32_t design)
{
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		if (cores[i].where & design)
			return &cores[i];
	}
	return core_speeds_find(OTHER_INTEL);
}

struct work_speed work_speed(const struct core_speeds *core, enum work work)
{
	return works[work][core - cores];
}

enum unit work_unit(enum work work)
{
	switch (work) {
	case WORK_NONE:
		return UNIT_ISSUE;
	case WORK_SIMPLE:
	case WORK_SHIFT:
	case WORK_BIT_COUNT:
	case WORK_BIT_DEPOSIT:
	case WORK_CRC:
		return UNIT_INTEGERS;
	case WORK_BRANCH:
		return UNIT_BRANCHES;
	case WORK_MULTIPLY:
		return UNIT_MULTIPLIER;
	case WORK_DIVIDE_32:
	case WORK_DIVIDE_64:
	case WORK_FP_DIVIDE_32:
	case WORK_FP_DIVIDE_64:
	case WORK_ROOT_32:
	case WORK_ROOT_64:
		return UNIT_DIVIDER;
	case WORK_LOCKED:
		return UNIT_LOCKS;
	case WORK_SHUFFLE:
	case WORK_PERMUTE:
	case WORK_HORIZONTAL:
		return UNIT_SHUFFLES;
	case WORK_GATHER:
		return UNIT_GATHERS;
	default:
		return UNIT_VECTORS;
	}
}

const char *unit_name(enum unit unit)
{
	static const char *const names[UNITS] = {
		[UNIT_FORWARDING] = "failed store forwarding",
		[UNIT_DIVIDER] = "the divider",
		[UNIT_GATHERS] = "gathers and scatters",
		[UNIT_LOCKS] = "locked instructions",
		[UNIT_MULTIPLIER] = "the multiplier",
		[UNIT_SHUFFLES] = "the shuffle units",
		[UNIT_STORES] = "the store units",
		[UNIT_LOADS] = "the load units",
		[UNIT_VECTORS] = "the vector and floating-point units",
		[UNIT_BRANCHES] = "branches and calls",
		[UNIT_INTEGERS] = "the integer units",
		[UNIT_FETCH] = "instruction fetch",
		[UNIT_ISSUE] = "instruction issue",
	};

	return names[unit];
}
