// SPDX-License-Identifier: GPL-2.0-only
// Loops that wait for memory, most with a second limit behind that one.
#include "pairs.h"

#define NODES (ARENA_BYTES / sizeof(struct node))
#define SIDE 1024

struct node {
	struct node *next;
	uint64_t value;
} __attribute__((aligned(64)));

static volatile uint64_t slots[4];
static struct node *cursor;

// One cycle through all the nodes, or through those of a block.
static void link_nodes(unsigned int cured)
{
	size_t count = cured & MISSES ? BLOCK_BYTES / sizeof(struct node) : NODES;

	cursor = (struct node *)arena;
	for (size_t i = 0; i < count; i++)
		cursor[i].next = &cursor[(i * 40501 + 1) % count];
}

NAMED static struct node *list_walk(struct node *node)
{
	for (size_t i = 0; i < COUNT; i++) {
		slots[0] = node->value;
		node = node->next;
	}
	return node;
}

static void list_walk_pass(unsigned int cured, size_t number)
{
	cursor = list_walk(cursor);
}
PAIR(list_walk, MISSES, link_nodes);

// The penalties pass while the next node is on its way.
NAMED static struct node *list_and_branch(struct node *node)
{
	for (size_t i = 0; i < COUNT; i++) {
		node = node->next;
		if (bytes[i] & 128)
			slots[0] = i;
	}
	return node;
}

static void list_and_branch_pass(unsigned int cured, size_t number)
{
	cursor = list_and_branch(cursor);
}
PAIR(list_and_branch, MISSES | MISPREDICTIONS, link_nodes);

// Each pass goes to other places.
static inline uint32_t place(size_t i, size_t number, uint32_t mask)
{
	return (numbers[i] + number * 0x9e3779b1) & mask;
}

NAMED static void gather(const uint64_t *table, size_t number, uint32_t mask)
{
	for (size_t i = 0; i < COUNT; i++)
		slots[0] = table[place(i, number, mask)];
}

static void gather_pass(unsigned int cured, size_t number)
{
	gather((uint64_t *)arena, number, mask_of(cured));
}
PAIR(gather, MISSES, NULL);

NAMED static uint64_t gather_and_hash(const uint64_t *table, size_t number, uint32_t mask)
{
	uint64_t state = 1;

	for (size_t i = 0; i < COUNT; i++) {
		state = next_random(state ^ table[place(i, number, mask)]);
		state ^= state >> 29;
	}
	return state;
}

static void gather_and_hash_pass(unsigned int cured, size_t number)
{
	gather_and_hash((uint64_t *)arena, number, mask_of(cured));
}
PAIR(gather_and_hash, MISSES, NULL);

// The branch waits for the load, and until it is resolved no other miss can start.
NAMED static void probe(const uint64_t *table, size_t number, uint32_t mask)
{
	for (size_t i = 0; i < COUNT; i++) {
		if (table[place(i, number, mask)] + bytes[i] > 127)
			slots[0] = i;
	}
}

static void probe_pass(unsigned int cured, size_t number)
{
	probe((uint64_t *)arena, number, mask_of(cured & MISSES));
}
PAIR(probe, MISSES | MISPREDICTIONS, NULL);

NAMED static void column_walk(const uint64_t *matrix, size_t step)
{
	for (size_t i = 0; i < SIDE; i++)
		slots[0] = matrix[i * step];
}

static void column_walk_pass(unsigned int cured, size_t number)
{
	for (size_t i = 0; i < COUNT / SIDE; i++) {
		size_t line = (number * (COUNT / SIDE) + i) % SIDE;

		column_walk((uint64_t *)arena + (cured ? line * SIDE : line), cured ? 1 : SIDE);
	}
}
PAIR(column_walk, MISSES, NULL);

NAMED static void column_fill(uint64_t *matrix, size_t step)
{
	for (size_t i = 0; i < SIDE; i++)
		matrix[i * step] = numbers[i];
}

static void column_fill_pass(unsigned int cured, size_t number)
{
	for (size_t i = 0; i < COUNT / SIDE; i++) {
		size_t line = (number * (COUNT / SIDE) + i) % SIDE;

		column_fill((uint64_t *)arena + (cured ? line * SIDE : line), cured ? 1 : SIDE);
	}
}
PAIR(column_fill, STORES, NULL);

NAMED static void scatter_and_branch(uint64_t *table, size_t number, uint32_t mask)
{
	for (size_t i = 0; i < COUNT; i++) {
		table[place(i, number, mask)] = i;
		if (bytes[i] & 128)
			slots[0] = i;
	}
}

static void scatter_and_branch_pass(unsigned int cured, size_t number)
{
	scatter_and_branch((uint64_t *)arena, number, mask_of(cured & STORES));
}
PAIR(scatter_and_branch, STORES | MISPREDICTIONS, NULL);

NAMED static void triad(double *restrict out, const double *a, const double *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		out[i] = a[i] + 3 * b[i];
}

static void triad_pass(unsigned int cured, size_t number)
{
	for (size_t i = 0; i < COUNT / SIDE; i++) {
		double *at = window(number * (COUNT / SIDE) + i, 3 * sizeof(double) * SIDE, cured);

		triad(at, at + SIDE, at + 2L * SIDE, SIDE);
	}
}
PAIR(triad, BANDWIDTH, NULL);

NAMED static void one_field(const struct node *nodes)
{
	for (size_t i = 0; i < COUNT; i++)
		slots[0] = nodes[i].value;
}

NAMED static void own_array(const uint64_t *values)
{
	for (size_t i = 0; i < COUNT; i++)
		slots[0] = values[i];
}

// The array of values alone is an eighth of the size.
static void one_field_pass(unsigned int cured, size_t number)
{
	if (cured)
		own_array(window(number % (NODES / COUNT), COUNT * sizeof(uint64_t), 0));
	else
		one_field(window(number, COUNT * sizeof(struct node), 0));
}
PAIR(one_field, BANDWIDTH, link_nodes);
