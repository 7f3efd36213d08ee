// SPDX-License-Identifier: GPL-2.0-only
// Loops that each have one limit other than misses and mispredictions, in assembly so that every
// compiler gives the same.
#include "../workloads/workload.h"

static uint64_t cells[64];

#define LOOP(name, body)                                                                   \
	static NAMED void name(uint64_t count)                                             \
	{                                                                                  \
		__asm__ volatile(".intel_syntax noprefix\n"                                \
				 "xor eax, eax; pxor xmm0, xmm0; pxor xmm1, xmm1\n"        \
				 "2:" body "; dec rdi; jnz 2b\n"                           \
				 ".att_syntax"                                             \
				 : "+D"(count)                                             \
				 : "S"(cells)                                              \
				 : "rax", "rcx", "rdx", "xmm0", "xmm1", "xmm2", "memory"); \
	}

// The product takes 10 cycles on Intel's large cores, and 3 or 4 on the others.
LOOP(lanes, "pmulld xmm0, xmm1; .rept 26; mov ecx, 1; .endr")
LOOP(products, "imul rax, rax; imul rax, rax")
LOOP(roots, "pxor xmm2, xmm2; sqrtsd xmm2, xmm1")
LOOP(table_walk, "mov rax, [rsi+rax*8]; add rax, rax")
LOOP(in_memory, "movsd xmm0, [rsi+8]; addsd xmm0, xmm1; movsd [rsi+8], xmm0")
LOOP(now_and_then, "imul rax, rax; test edi, 3; jnz 3f; .rept 4; imul rax, rax; .endr; 3:")

int main(int argc, char **argv)
{
	uint64_t count = iterations(argc, argv);

	lanes(count);
	products(count);
	roots(count);
	table_walk(count);
	in_memory(count);
	now_and_then(count);
	return 0;
}
