// SPDX-License-Identifier: GPL-2.0-only
/* Conditionals that miss for three different reasons, each beside its cure, and an interpreter. */
#include "workload.h"

#include <string.h>

#define ITEMS 32768
#define LONGEST 8

static uint8_t keys[ITEMS], sorted[ITEMS], weights[ITEMS + LONGEST];
static volatile unsigned int sink;
unsigned int kept[ITEMS + 1];

/* Keeps one item in eight, at random. The compiler makes that the way that falls through. */
static NAMED unsigned int filter(const uint8_t *items)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < ITEMS; i++) {
		if (items[i] < 32)
			kept[count++] = i;
	}
	return count;
}

static NAMED unsigned int filter_branchless(const uint8_t *items)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < ITEMS; i++) {
		kept[count] = i;
		count += items[i] < 32;
	}
	return count;
}

static NAMED unsigned int small(unsigned int key)
{
	return key * 3;
}

static NAMED unsigned int large(unsigned int key)
{
	return key + 7;
}

static NAMED unsigned int route(const uint8_t *items)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < ITEMS; i++)
		sum += items[i] < 128 ? small(items[i]) : large(items[i]);
	return sum;
}

/* Each item has from 1 to LONGEST weights. */
static NAMED unsigned int weigh(const uint8_t *items)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < ITEMS; i++) {
		const uint8_t *at = &weights[i], *last = at + items[i] / (256 / LONGEST);

		do
			sum += *at++;
		while (at <= last);
	}
	return sum;
}

enum opcode {
	OP_ADD,
	OP_SCALE,
	OP_FLIP,
	OP_HALVE,
	OP_SHOW,
	OP_TAKE,
	OP_MIX,
	OP_KEEP,
	OPCODES
};

static NAMED unsigned int interpret(const uint8_t *items)
{
	unsigned int value = 1;

	for (unsigned int i = 0; i < ITEMS; i++) {
		switch (items[i] % OPCODES) {
		case OP_ADD:
			value += i;
			break;
		case OP_SCALE:
			value *= 77;
			break;
		case OP_FLIP:
			value = ~value;
			break;
		case OP_HALVE:
			value /= 2;
			break;
		case OP_SHOW:
			sink = value;
			break;
		case OP_TAKE:
			value -= sink;
			break;
		case OP_MIX:
			value ^= value >> 7;
			break;
		case OP_KEEP:
			kept[i] = value;
			break;
		default:
			__builtin_unreachable();
		}
	}
	return value;
}

/* Without a branch that misses, so that the case under test has nearly all of them. */
static void make_items(void)
{
	uint64_t state = 1;

	for (unsigned int i = 0; i < ITEMS; i++) {
		state = next_random(state);
		keys[i] = state >> 56;
		weights[i] = state >> 48;
		sorted[i] = i / (ITEMS / 256);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		unsigned int (*run)(const uint8_t *items);
		const uint8_t *items;
	} cases[] = {
		{ "filter", filter, keys },	  { "filter-cured", filter_branchless, keys },
		{ "route", route, keys },	  { "route-cured", route, sorted },
		{ "weigh", weigh, keys },	  { "weigh-cured", weigh, sorted },
		{ "interpret", interpret, keys },
	};

	make_items();
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		for (uint64_t left = iterations(argc - 1, argv + 1); left; left--)
			sink = cases[i].run(cases[i].items);
		return 0;
	}
	errx(2, "usage: %s filter|route|weigh[-cured]|interpret [ROUNDS]", argv[0]);
}
