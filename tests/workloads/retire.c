// SPDX-License-Identifier: GPL-2.0-only
/* Bound by nothing but the core's width: 34 independent instructions an iteration. */
#include "workload.h"

NAMED static void retire_loop(uint64_t count)
{
	__asm__ volatile("1: .rept 4; .irp r, rax, rdx, rsi, rdi, r8, r9, r10, r11\n"
			 "add $1, %%\\r; .endr; .endr; dec %0; jnz 1b"
			 : "+c"(count)
			 :
			 : "rax", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
}

int main(int argc, char **argv)
{
	retire_loop(iterations(argc, argv));
	return 0;
}
