// SPDX-License-Identifier: GPL-2.0-only
// A hash table from a pair of integers to an index. All zeros is an empty one.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TABLE_NONE UINT32_MAX
// Spreads a number into the top bits of its product.
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

struct table_slot {
	uint64_t key;
	uint32_t tag;
	uint32_t stored; // the value plus one, so that zeros are an empty slot
};

struct table {
	struct table_slot *slots;
	size_t count;
	size_t room; // a power of two
};

static inline uint64_t hash_pair(uint64_t key, uint64_t tag)
{
	__uint128_t product =
		(__uint128_t)(key ^ 0x2d358dccaa6c78a5) * ((tag << 1) ^ HASH_MULTIPLIER);

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

// The pair's slot, or the empty one where it belongs. The table must have room.
static inline struct table_slot *table_probe(const struct table *table, uint64_t key, uint32_t tag)
{
	for (size_t i = hash_pair(key, tag);; i++) {
		struct table_slot *slot = &table->slots[i & (table->room - 1)];

		if (!slot->stored || (slot->key == key && slot->tag == tag))
			return slot;
	}
}

// The value, or TABLE_NONE.
static inline uint32_t table_find(const struct table *table, uint64_t key, uint32_t tag)
{
	return table->room ? table_probe(table, key, tag)->stored - 1 : TABLE_NONE;
}

void table_set(struct table *table, uint64_t key, uint32_t tag, uint32_t value);

// The value, which becomes `fresh` if the pair is new.
static inline uint32_t table_intern(struct table *table, uint64_t key, uint32_t tag, uint32_t fresh)
{
	uint32_t value = table_find(table, key, tag);

	if (value != TABLE_NONE)
		return value;
	table_set(table, key, tag, fresh);
	return fresh;
}

void table_remove(struct table *table, uint64_t key, uint32_t tag);
void table_free(struct table *table);

// The element of `vec` that the table holds for the pair. A new one is made from the last argument.
#define table_element(table, vec, key, tag, ...)                               \
	({                                                                     \
		uint32_t index_ = table_intern(table, key, tag, (vec)->count); \
		if (index_ >= (vec)->count)                                    \
			vec_push(vec, __VA_ARGS__);                            \
		&(vec)->at[index_];                                            \
	})
