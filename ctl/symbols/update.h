// SPDX-License-Identifier: GPL-2.0-only
// What an instruction does to memory, and what the code after it makes of the result.
#pragma once

#include "symbols/instruction.h"

// Enough for the instruction and a few more.
#define UPDATE_BYTES 64

enum update {
	UPDATE_UNKNOWN,
	UPDATE_READ,
	UPDATE_STORE,
	UPDATE_RAISE,	  // adds, and never looks at the sum
	UPDATE_LOWER,	  // subtracts likewise
	UPDATE_COUNTDOWN, // adds or subtracts, and asks whether that was the last
	UPDATE_TAKE,	  // adds, and uses the value
	UPDATE_SEIZE,	  // swaps or sets a small value, and asks what it was
	UPDATE_REPLACE,	  // compares and swaps, or swaps a pointer
	UPDATE_OTHER,
	UPDATES,
};

// Decodes the instruction at the start of the code into `is` as well.
enum update update_decode(struct instruction *is, const uint8_t *code, size_t size, bool is_32_bit);
