// SPDX-License-Identifier: GPL-2.0-only
/* Bound by the front end: an iteration jumps through 2,048 lines of code, 128 KiB in all. */
#include "workload.h"

NAMED static void frontend_loop(uint64_t count)
{
	__asm__ volatile("1: .rept 2048; nop; nop; nop; jmp 2f; .balign 64; 2:\n"
			 ".endr; dec %0; jnz 1b"
			 : "+r"(count));
}

int main(int argc, char **argv)
{
	frontend_loop(iterations(argc, argv));
	return 0;
}
