// SPDX-License-Identifier: GPL-2.0-only
// Keeps one copy of each distinct byte string, numbered from 0. All zeros is an empty pool.
#pragma once

#include <string.h>

#include "base/alloc.h"
#include "base/table.h"

struct pool {
	struct table index;
	VEC(const uint32_t *) items; // each a size, then the bytes and a NUL
	VEC(char *) blocks;
	size_t unused; // at the start of the last block
};

uint32_t pool_add(struct pool *pool, const void *bytes, size_t size);
void pool_free(struct pool *pool);

// Aligned to four bytes, and valid until the pool is freed.
static inline const void *pool_bytes(const struct pool *pool, uint32_t id)
{
	return pool->items.at[id] + 1;
}

static inline size_t pool_size(const struct pool *pool, uint32_t id)
{
	return *pool->items.at[id];
}

// The pool's copy of a string: equal strings give equal pointers.
static inline const char *pool_string(struct pool *pool, const char *text)
{
	return pool_bytes(pool, pool_add(pool, text, strlen(text)));
}
