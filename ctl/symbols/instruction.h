// SPDX-License-Identifier: GPL-2.0-only
// One decoded instruction, reduced to what it reads, writes and calculates.
#pragma once

#include "symbols/arithmetic.h"
#include "symbols/decode.h"

// The general registers come first, numbered as in machine code.
enum {
	REGISTER_AX = 0,
	REGISTER_DX = 2,
	REGISTER_SP = 4,
	REGISTER_BP = 5,
	REGISTER_VECTOR = 16,
	REGISTER_MASK = 48,
	REGISTER_FLAGS = 56,
	REGISTER_X87, // the whole stack, and MMX
	REGISTERS,
	REGISTER_NONE = 63,
};

#define GENERAL_REGISTERS REGISTER_VECTOR
#define VECTOR_REGISTERS (REGISTER_MASK - REGISTER_VECTOR)

typedef uint64_t register_set;

#define REGISTER_BIT(number) ((register_set)((number) != REGISTER_NONE) << (number))

// How `destination`, or else the memory operand, follows from `source`, the immediate or memory.
enum effect {
	EFFECT_OTHER,
	EFFECT_COPY,
	EFFECT_ADD,
	EFFECT_SUBTRACT,
	EFFECT_SCALE,	// the source times the immediate
	EFFECT_ADDRESS, // that of the memory operand
};

struct memory_operand {
	int64_t displacement; // without a base, an address as linked
	uint8_t base, index, scale;
	uint8_t size; // in bytes
	bool thread_local;
};

struct instruction {
	uint64_t address; // as linked
	uint64_t target;  // of a direct branch
	int64_t immediate;
	register_set reads, writes; // a load or store's address registers are not among these
	struct memory_operand memory;
	struct arithmetic arithmetic;
	uint16_t mnemonic;
	uint16_t width; // of its widest stated register, in bits
	uint8_t length;
	uint8_t branch; // an enum branch_kind; BRANCH_UNKNOWN if it is none
	uint8_t effect;
	uint8_t destination, source;
	int8_t stack_change; // of a push or a pop
	bool has_immediate;
	bool loads, stores, locked;	 // through its memory operand
	bool is_nop, is_compare, is_end; // execution never goes on from an end to the next
	bool may_fuse;			 // with the conditional jump that follows
	bool is_vex;			 // or EVEX
	bool merges;	 // it reads its destination only to keep the part that it leaves alone
	bool is_complex; // it may take several micro-ops
};

// What cannot be decoded becomes an end of one byte, and gives false.
bool instruction_decode(struct instruction *instruction, const uint8_t *code, size_t size,
			uint64_t address, bool is_32_bit);
// In Intel syntax, for the caller to free.
char *instruction_text(const uint8_t *code, size_t size, uint64_t address, bool is_32_bit);

static inline bool instruction_is_call(const struct instruction *instruction)
{
	return instruction->branch == BRANCH_CALL || instruction->branch == BRANCH_INDIRECT_CALL;
}

// The registers that make up its address.
static inline register_set instruction_address_inputs(const struct instruction *instruction)
{
	return REGISTER_BIT(instruction->memory.base) | REGISTER_BIT(instruction->memory.index);
}

static inline register_set instruction_inputs(const struct instruction *instruction)
{
	return instruction->reads | instruction_address_inputs(instruction);
}

static inline bool register_is_vector(unsigned int number)
{
	return number >= REGISTER_VECTOR && number < REGISTER_MASK;
}

static inline bool instruction_has_vectors(const struct instruction *instruction)
{
	return instruction->width >= 128;
}
