// SPDX-License-Identifier: GPL-2.0-only
// The self-test's loops, in assembly so that no compiler changes their known answers.
#include "selftest/kernels.h"

// clang-format off
#define LABEL(name) ".globl kernel_" #name "; kernel_" #name ":\n"
#define BEGIN(name) ".p2align 6; .type kernel_" #name ", @function\n" LABEL(name) "endbr64\n"
#define END(name) "ret; .size kernel_" #name ", . - kernel_" #name "\n"
#define REPEAT "dec %rdi; jnz 1b\n"
// A linear congruential generator in RAX, whose top bit is the coin.
#define SEED "mov $1, %eax; movabs $6364136223846793005, %rcx\n"
#define TOSS "imul %rcx, %rax; inc %rax\n"

__asm__(".pushsection .text\n"

	// The NOP keeps the branch from fusing, which would leave its address in doubt.
	BEGIN(loop)
	LABEL(loop_start) "1: inc %rax; dec %rdi; nop\n"
	LABEL(loop_branch) "jnz 1b\n"
	LABEL(loop_end)
	END(loop)

	BEGIN(framed)
	"push %rbp; mov %rsp, %rbp\n"
	"1: inc %rax; nop\n" REPEAT
	"pop %rbp\n"
	END(framed)

	BEGIN(nested)
	"push %rbp; mov %rsp, %rbp; call kernel_framed\n"
	LABEL(nested_return) "pop %rbp\n"
	END(nested)

	// Half are NOPs, since the widest cores have more slots than adders.
	BEGIN(independent)
	"1: .rept 2; .irp r, rax, rcx, rdx, rsi, r8, r9, r10, r11\n"
	"add $1, %\\r; nop; .endr; .endr\n" REPEAT
	END(independent)

	BEGIN(dependent)
	"1: .rept 8; imul %rax, %rax; .endr\n" REPEAT
	END(dependent)

	BEGIN(toss) SEED
	"1:" TOSS "js 2f; nop\n"
	"2:" REPEAT
	END(toss)

	BEGIN(jump) SEED
	"lea kernel_jump_heads(%rip), %r8; lea kernel_jump_tails(%rip), %r9\n"
	"1:" TOSS "mov %r8, %rdx; cmovs %r9, %rdx\n"
	LABEL(jump_site) "notrack jmp *%rdx\n"
	LABEL(jump_heads) "nop\n"
	LABEL(jump_tails) REPEAT
	END(jump)

	BEGIN(chase)
	"1: nop\n"
	LABEL(chase_load) "mov (%rsi), %rsi; nop\n" REPEAT
	END(chase)

	".popsection");
// clang-format on
