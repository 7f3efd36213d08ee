// SPDX-License-Identifier: GPL-2.0-only
/* Collects blocks as the emulator translates them. */
#include "block.h"

#include <stdlib.h>
#include <string.h>

static struct block *newest;
static struct op ops[BLOCK_MAX_OPS];
static u8 code[BLOCK_MAX_OPS * MAX_INSTRUCTION_BYTES];
static unsigned int accesses;

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

struct block *block_begin(void)
{
	struct block *block = allocate(sizeof(*block));

	block->branch = BRANCH_NONE;
	block->older = newest;
	newest = block;
	accesses = 0;
	return block;
}

unsigned int block_add_access(void)
{
	return newest->addresses + (accesses++ ? 1 : 0);
}

void block_add_instruction(const u8 *bytes, unsigned int length)
{
	struct op *op = &ops[newest->count++];

	*op = (struct op){
		.offset = newest->size,
		.length = length,
		.first_address = newest->addresses,
		.addresses = smaller(accesses, 2),
	};
	memcpy(code + newest->size, bytes, length);
	newest->size += length;
	newest->addresses += op->addresses;
	accesses = 0;
}

void block_end(void)
{
	size_t ops_size = newest->count * sizeof(*ops);
	u8 *memory = allocate(ops_size + newest->size);

	newest->ops = memcpy(memory, ops, ops_size);
	newest->code = memcpy(memory + ops_size, code, newest->size);
}

void block_free_all(void)
{
	while (newest) {
		struct block *block = newest;

		newest = block->older;
		free(block->ops);
		free(block);
	}
}
