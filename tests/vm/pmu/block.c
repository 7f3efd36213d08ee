// SPDX-License-Identifier: GPL-2.0-only
/* Collects blocks as the emulator translates them. */
#include "block.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_SIZE (1 << 20)
#define LARGEST_BLOCK (sizeof(struct block) + BLOCK_MAX_OPS * sizeof(struct op) + sizeof(code))

/* Blocks lie end to end, since the time to run one is mostly the host's cache misses. */
struct chunk {
	struct chunk *older;
	size_t used;
	u8 memory[CHUNK_SIZE];
};

static struct chunk *chunk;
static struct block *newest;
static u8 code[BLOCK_MAX_OPS * MAX_INSTRUCTION_BYTES];
static unsigned int accesses;

struct block *block_begin(void)
{
	if (!chunk || chunk->used + LARGEST_BLOCK > CHUNK_SIZE) {
		struct chunk *fresh = calloc(1, sizeof(*fresh));

		if (!fresh)
			abort();
		fresh->older = chunk;
		chunk = fresh;
	}
	newest = (struct block *)(chunk->memory + chunk->used);
	*newest = (struct block){ .branch = BRANCH_NONE };
	accesses = 0;
	return newest;
}

unsigned int block_add_access(void)
{
	return newest->addresses + (accesses++ ? 1 : 0);
}

void block_add_instruction(const u8 *bytes, unsigned int length)
{
	struct op *op = &newest->ops[newest->count++];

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
	u8 *end = (u8 *)&newest->ops[newest->count];

	memcpy(end, code, newest->size);
	chunk->used = (end + newest->size - chunk->memory + 7) / 8 * 8;
}

void block_free_all(void)
{
	while (chunk) {
		struct chunk *older = chunk->older;

		free(chunk);
		chunk = older;
	}
}
