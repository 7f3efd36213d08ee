// SPDX-License-Identifier: GPL-2.0-only
/* Bound by memory: each iteration's one load misses and waits for the last. */
#include "workload.h"

/* 8 MiB, which is four times the emulated L3. */
#define NODES (1 << 17)

static struct node {
	struct node *next;
} __attribute__((aligned(64))) nodes[NODES];

NAMED static void link_nodes(void)
{
	/* This step visits every node before it repeats. */
	for (uint64_t i = 0; i < NODES; i++)
		nodes[i].next = &nodes[next_random(i) % NODES];
}

NAMED static void chase_loop(uint64_t count)
{
	struct node *node = nodes;

	__asm__ volatile("1: nop; nop; mov (%0), %0; nop; nop; dec %1; jnz 1b"
			 : "+r"(node), "+r"(count)
			 :
			 : "memory");
}

int main(int argc, char **argv)
{
	uint64_t count = iterations(argc, argv);

	link_nodes();
	chase_loop(count);
	return 0;
}
