// SPDX-License-Identifier: GPL-2.0-only
// What machine code says about a branch.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "symbols/branch_kind.h"

// Enough for two instructions.
#define DECODE_BYTES 32

struct decoded_branch {
	enum branch_kind kind; // BRANCH_FAR if it is no branch: only an interrupt leaves from there
	// AMD reports a fused compare and jump at the compare. This is the distance to the jump.
	unsigned int skip;
};

struct decoded_branch decode_branch(const uint8_t *code, size_t size, bool is_32_bit);
// The address of the pointer that a PLT stub jumps through, or 0.
uint64_t decode_jump_slot(const uint8_t *code, size_t size, uint64_t address);
