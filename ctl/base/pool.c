// SPDX-License-Identifier: GPL-2.0-only
// Interns byte strings.
#include "base/pool.h"

#define BLOCK_BYTES 65536

static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_pair(hash ^ word, 0);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return hash_pair(hash ^ word, 0);
}

static void store(struct pool *pool, const void *bytes, size_t size)
{
	size_t needed = (size + 8) & ~(size_t)3;
	uint32_t *item;

	if (needed > pool->unused) {
		pool->unused = needed > BLOCK_BYTES ? needed : BLOCK_BYTES;
		vec_push(&pool->blocks, allocate(pool->unused, 1));
	}
	pool->unused -= needed;
	item = (uint32_t *)(pool->blocks.at[pool->blocks.count - 1] + pool->unused);
	*item = size;
	memcpy(item + 1, bytes, size);
	vec_push(&pool->items, item);
}

uint32_t pool_add(struct pool *pool, const void *bytes, size_t size)
{
	uint64_t hash = hash_bytes(bytes, size);

	// Strings with the same hash take successive tags.
	for (uint32_t tag = 0;; tag++) {
		uint32_t id = table_intern(&pool->index, hash, tag, pool->items.count);

		if (id == pool->items.count) {
			store(pool, bytes, size);
			return id;
		}
		if (pool_size(pool, id) == size && !memcmp(pool_bytes(pool, id), bytes, size))
			return id;
	}
}

void pool_free(struct pool *pool)
{
	vec_for_each(block, &pool->blocks)
		free(*block);
	vec_free(&pool->blocks);
	vec_free(&pool->items);
	table_free(&pool->index);
	pool->unused = 0;
}
