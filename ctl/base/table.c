// SPDX-License-Identifier: GPL-2.0-only
// Grows and shrinks hash tables, which use linear probing.
#include "base/table.h"

#include "base/alloc.h"

static void grow(struct table *table)
{
	struct table old = *table;

	table->room = old.room ? 2 * old.room : 16;
	table->slots = allocate(table->room, sizeof(*table->slots));
	for (size_t i = 0; i < old.room; i++) {
		if (old.slots[i].stored)
			*table_probe(table, old.slots[i].key, old.slots[i].tag) = old.slots[i];
	}
	free(old.slots);
}

void table_set(struct table *table, uint64_t key, uint32_t tag, uint32_t value)
{
	struct table_slot *slot;

	if (3 * table->count >= 2 * table->room)
		grow(table);
	slot = table_probe(table, key, tag);
	table->count += !slot->stored;
	*slot = (struct table_slot){ key, tag, value + 1 };
}

void table_remove(struct table *table, uint64_t key, uint32_t tag)
{
	size_t mask = table->room - 1, hole;

	if (table_find(table, key, tag) == TABLE_NONE)
		return;
	hole = table_probe(table, key, tag) - table->slots;
	// Later members of the cluster move back, unless that would put them before their home.
	for (size_t i = (hole + 1) & mask; table->slots[i].stored; i = (i + 1) & mask) {
		size_t home = hash_pair(table->slots[i].key, table->slots[i].tag);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			table->slots[hole] = table->slots[i];
			hole = i;
		}
	}
	table->slots[hole].stored = 0;
	table->count--;
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
