// SPDX-License-Identifier: GPL-2.0-only
// Which of a function's variables is in which register or stack slot, instruction by instruction.
#pragma once

#include "symbols/image.h"
#include "symbols/types.h"

struct local {
	uint64_t start, end; // addresses
	Dwarf_Die die, scope;
	uint8_t base;	// a register, or LOCAL_FRAME
	bool in_memory; // it lies at the base plus the offset; otherwise that is its value
	int64_t offset;
};

struct locals {
	VEC(struct local) all;
	Dwarf_Die function;
	Dwarf_CFI *frames;
};

// Leaves them empty if the function has no debug information.
void locals_open(struct locals *locals, struct image *image, uint64_t address);
void locals_free(struct locals *locals);
// Where a register points, if it holds a pointer variable just before the instruction at `address`.
bool locals_pointer(const struct locals *locals, uint64_t address, uint8_t number,
		    struct reference *reference);
// The variable that lies at a register plus a displacement.
bool locals_slot(const struct locals *locals, uint64_t address, uint8_t number,
		 int64_t displacement, struct reference *reference);
