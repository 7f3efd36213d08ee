// SPDX-License-Identifier: GPL-2.0-only
// A function as instructions, basic blocks and loops.
#pragma once

#include "symbols/instruction.h"
#include "symbols/symbols.h"

#define FLOW_NONE UINT32_MAX
#define MAX_FUNCTION_BYTES (1 << 20)

struct flow_instruction {
	struct instruction is;
	uint32_t block;
	bool starts_block;
};

// A call does not end a block.
struct block {
	uint32_t first, end; // instructions
	// These are set by flow_find_loops(), and may be FLOW_NONE.
	uint32_t parent; // a block before this one on some path from the entry
	uint32_t loop;	 // the innermost
	bool always;	 // no iteration of that loop gets round without it
};

struct flow_loop {
	uint32_t header; // a block
	uint32_t outer;	 // a loop, or FLOW_NONE
	bool threaded;	 // each of its indirect jumps starts an iteration, as in an interpreter
};

// Ends are blocks, or else the number of blocks, which stands for wherever indirect jumps go.
struct flow_edge {
	uint32_t from, to;
	uint32_t enters; // the loop whose start it reaches from outside, or FLOW_NONE
};

typedef VEC(uint32_t) index_list;

struct flow {
	uint32_t object;
	uint64_t start;	  // an offset into the object
	uint64_t address; // of the start, as linked
	bool is_32_bit, has_indirect_jump;
	uint8_t *code;
	size_t size;
	VEC(struct flow_instruction) instructions;
	VEC(struct block) blocks;
	VEC(struct flow_loop) loops; // inner ones first
	VEC(struct flow_edge) edges;
	index_list order; // of the blocks: each after those that lead to it, loops aside
};

// Decodes the function. Returns NULL, or why it cannot, and then leaves the flow empty.
const char *flow_open(struct flow *flow, struct symbols *symbols, uint32_t function);
// The same for code in memory, which it takes over.
void flow_decode(struct flow *flow, uint8_t *code, size_t size);
void flow_free(struct flow *flow);
// The instruction at an offset into the object, or FLOW_NONE if none starts there.
uint32_t flow_find(const struct flow *flow, uint64_t offset);
// Makes the blocks. Before that, callers may set `starts_block` where indirect jumps were seen to
// go.
void flow_find_blocks(struct flow *flow);
void flow_find_loops(struct flow *flow);
// The loop directly inside `loop` that holds the block; `loop` if there is none; or else FLOW_NONE.
uint32_t flow_loop_within(const struct flow *flow, uint32_t loop, uint32_t block);

static inline const struct instruction *flow_at(const struct flow *flow, uint32_t index)
{
	return &flow->instructions.at[index].is;
}

// The instruction before this one on some path from the entry, or FLOW_NONE. It needs the loops.
static inline uint32_t flow_before(const struct flow *flow, uint32_t index)
{
	const struct block *block = &flow->blocks.at[flow->instructions.at[index].block];

	if (index > block->first)
		return index - 1;
	return block->parent == FLOW_NONE ? FLOW_NONE : flow->blocks.at[block->parent].end - 1;
}

static inline uint64_t flow_offset(const struct flow *flow, uint64_t address)
{
	return address - flow->address + flow->start;
}

static inline uint32_t flow_location(const struct flow *flow, struct profile *profile,
				     uint32_t index)
{
	return profile_location(profile, flow->object,
				flow_offset(flow, flow_at(flow, index)->address));
}

// The instruction that a direct jump goes to, or FLOW_NONE.
static inline uint32_t flow_target(const struct flow *flow, const struct instruction *is)
{
	return is->branch == BRANCH_JUMP || is->branch == BRANCH_CONDITIONAL
		       ? flow_find(flow, flow_offset(flow, is->target))
		       : FLOW_NONE;
}
