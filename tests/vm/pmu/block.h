// SPDX-License-Identifier: GPL-2.0-only
/* A translated block of guest code, and what each of its instructions costs and depends on. */
#pragma once

#include "timings.h"

#define BLOCK_MAX_OPS 512
#define BLOCK_MAX_ADDRESSES (2 * BLOCK_MAX_OPS)
#define MAX_INSTRUCTION_BYTES 15

/* Registers as the dependency model numbers them. */
enum {
	REG_UNUSED, /* never written, so always ready */
	REG_GENERAL,
	REG_VECTOR = REG_GENERAL + 16,
	REG_FLAGS = REG_VECTOR + 32,
	REG_X87,
	REG_DISCARD, /* never read */
	REGISTERS,
};

enum {
	OP_LOAD = 1 << 0,
	OP_STORE = 1 << 1,
	OP_LOCKED = 1 << 2,
	OP_DIVIDE = 1 << 3,
	OP_FP = 1 << 4,
	OP_FUSED = 1 << 5, /* a branch that issues together with the comparison before it */
	OP_REPEATED = 1 << 6,
	OP_HEAVY = 1 << 7,
};

#define MICROCODE_UOPS 5

struct op {
	u16 offset;
	u16 first_address; /* index into the addresses that the block's code stores as it runs */
	u8 addresses;	   /* none, one, or the first and the last that it touches */
	u8 length;
	u8 flags;
	u8 uops;
	u8 delay; /* enum delay */
	u8 sources[4];
	u8 address_sources[2];
	u8 results[3];
	u8 access_bytes;
	u8 fp_kind;
	u8 fp_shape;
};

struct block {
	u16 count;
	u16 size;
	u16 addresses;
	u8 branch; /* enum branch_kind of the last instruction */
	u8 mmu_index;
	bool user;
	bool long_mode;
	bool decoded;
	int32_t displacement; /* of a direct branch */
	u32 last_cost;	      /* in slots */
	struct op ops[];      /* and then the code */
};

/* One block is built at a time: begin, then each instruction's accesses and bytes, then end. */
struct block *block_begin(void);
/* Returns the index under which the running code must store this access's address. */
unsigned int block_add_access(void);
void block_add_instruction(const u8 *code, unsigned int length);
void block_end(void);
void block_free_all(void);

/* Fills in what the instructions do. Blocks that run only during boot never need it. */
void block_decode(struct block *block);
