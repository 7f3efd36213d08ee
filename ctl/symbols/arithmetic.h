// SPDX-License-Identifier: GPL-2.0-only
// What an instruction calculates, and what kind of work that is for the core.
#pragma once

#include "pmu/speed.h"

enum operation {
	OPERATION_INT_ADD, // subtractions too
	OPERATION_INT_MUL,
	OPERATION_INT_DIV,
	OPERATION_FP_ADD,
	OPERATION_FP_MUL,
	OPERATION_FP_FMA,
	OPERATION_FP_DIV,
	OPERATION_FP_SQRT,
	OPERATION_FP_OTHER, // minimum, maximum and approximate reciprocals
	OPERATIONS,
	OPERATION_NONE = OPERATIONS,
};

enum width {
	WIDTH_SCALAR,
	WIDTH_X87,
	WIDTH_64,
	WIDTH_128,
	WIDTH_256,
	WIDTH_512,
	WIDTHS,
};

struct arithmetic {
	uint8_t operation; // an enum operation
	uint8_t width;	   // an enum width
	uint8_t lanes;	   // operations in one execution
	uint8_t work;	   // an enum work
};

// `mnemonic` is Zydis's. `vector_bits` is the size of the result's vector register, or 0.
struct arithmetic arithmetic_of(unsigned int mnemonic, unsigned int vector_bits);
// "fp_add"
const char *operation_key(enum operation operation);
// "scalar" or "256"
const char *width_key(enum width width);
