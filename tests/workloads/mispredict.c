// SPDX-License-Identifier: GPL-2.0-only
/* Bound by bad speculation: two branches an iteration, and one of them is a coin toss. */
#include "workload.h"

NAMED static void mispredict_loop(uint64_t count)
{
	uint64_t state = 1;

	do {
		state = next_random(state);
		__asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(state));
	} while (--count);
}

int main(int argc, char **argv)
{
	mispredict_loop(iterations(argc, argv));
	return 0;
}
