// SPDX-License-Identifier: GPL-2.0-only
/* A loop of known length: 4 instructions an iteration, one of them a taken branch. */
#include "workload.h"

NAMED static void known_loop(uint64_t count)
{
	__asm__ volatile("1: add $1, %%rax; add $1, %%rdx; dec %0; jnz 1b"
			 : "+c"(count)
			 :
			 : "rax", "rdx");
}

int main(int argc, char **argv)
{
	known_loop(iterations(argc, argv));
	return 0;
}
