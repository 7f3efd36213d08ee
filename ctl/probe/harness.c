// SPDX-License-Identifier: GPL-2.0-only
// The harness has no stack and overwrites every register, so timed code is given no address in the
// rest of the process. Its one indirect jump goes through a table that is read-only.
#include "probe/harness.h"

#define JOB(field) "i"(JOB_ADDRESS + offsetof(struct job, field))
#define TIMES(field) "i"(TIMES_ADDRESS + offsetof(struct times, field))
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define FIRST_16 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define SECOND_16 "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

// Exceptions are masked and denormals are zero, so that no value makes arithmetic slow.
#define QUIET_MXCSR 0x9fc0

// Never called: it only gives the assembler the structures' offsets.
static __attribute__((used, noinline)) void assemble_harness(void)
{
	// clang-format off
	__asm__(".pushsection .rodata\n"
		".p2align 6\n"
		LABEL(harness_start)
		"	ldmxcsr 9f(%%rip)\n"
		"1:	mov %c[run], %%eax\n"
		"	cmp %c[run_count], %%eax\n"
		"	jae 8f\n"
		"	and $%c[last_run], %%eax\n"
		"	mov %c[job_passes](,%%rax,4), %%ecx\n"
		"	mov %%ecx, %c[passes]\n"
		"	mov %c[restored_words], %%ecx\n"
		"	jmp 3f\n"
		"2:	mov %c[restored](,%%rcx,8), %%rdx\n"
		"	mov %%rdx, %c[scratch](,%%rcx,8)\n"
		"3:	dec %%ecx\n"
		"	jns 2b\n"
		"	mov %c[level], %%ecx\n"
		"	cmp $%c[sse], %%ecx\n"
		"	jb 6f\n"
		"	je 5f\n"
		"	cmp $%c[avx], %%ecx\n"
		"	je 4f\n"
		"	.irp n," FIRST_16 "," SECOND_16 "\n"
		"	vmovaps %c[vectors] + 64 * \\n, %%zmm\\n\n"
		"	.endr\n"
		"	.irp n,1,2,3,4,5,6,7\n"
		"	kxnorq %%k0, %%k0, %%k\\n\n"
		"	.endr\n"
		"	jmp 6f\n"
		"4:	.irp n," FIRST_16 "\n"
		"	vmovaps %c[vectors] + 64 * \\n, %%ymm\\n\n"
		"	.endr\n"
		"	jmp 6f\n"
		"5:	.irp n," FIRST_16 "\n"
		"	movaps %c[vectors] + 64 * \\n, %%xmm\\n\n"
		"	.endr\n"
		"6:	.set .Lslot, %c[registers] + 8\n"
		"	.irp name,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
		"	mov .Lslot, %%\\name\n"
		"	.set .Lslot, .Lslot + 8\n"
		"	.endr\n"
		"	mfence\n"
		"	jmp *%c[entries](,%%rax,8)\n"

		"	.macro OWN_LOOP\n"
		"	lfence\n"
		"	rdtsc\n"
		"	mov %%eax, %c[start]\n"
		"	mov %c[passes], %%ecx\n"
		"	lfence\n"
		"	.p2align 6, 0x90\n" // nops
		"	.endm\n"
		// The addend is in a register, since some cores fold constants while renaming.
		LABEL(harness_yardstick)
		"	OWN_LOOP\n"
		"2:	.rept %c[adds]\n"
		"	add %%edx, %%eax\n"
		"	.endr\n"
		"	dec %%ecx\n"
		"	jnz 2b\n"
		"	jmp 7f\n"
		LABEL(harness_slots)
		"	OWN_LOOP\n"
		"2:	.rept %c[nops]\n"
		"	nopl (%%rax)\n"
		"	.endr\n"
		"	dec %%ecx\n"
		"	jnz 2b\n"
		"	.purgem OWN_LOOP\n"

		LABEL(harness_return)
		"7:	lfence\n"
		"	rdtsc\n"
		"	mov %c[run], %%ecx\n"
		"	and $%c[last_run], %%ecx\n"
		"	sub %c[start], %%eax\n"
		"	mov %%eax, %c[ticks](,%%rcx,4)\n"
		"	incl %c[run]\n"
		"	jmp 1b\n"
		"8:	int3\n"
		LABEL(harness_finish)
		"9:	.long %c[mxcsr]\n"
		LABEL(harness_end)
		".popsection"
		:
		: [run] TIMES(run), [passes] TIMES(passes), [start] TIMES(start),
		  [ticks] TIMES(ticks), [run_count] JOB(run_count), [job_passes] JOB(passes),
		  [restored_words] JOB(restored_words), [restored] JOB(restored),
		  [level] JOB(vector_level), [vectors] JOB(vectors), [registers] JOB(registers),
		  [entries] JOB(entries), [scratch] "i"(SCRATCH_ADDRESS),
		  [last_run] "i"(MAX_RUNS - 1), [sse] "i"(VECTORS_SSE), [avx] "i"(VECTORS_AVX),
		  [adds] "i"(YARDSTICK_CYCLES), [nops] "i"(SLOTS_NOPS), [mxcsr] "i"(QUIET_MXCSR));
	// clang-format on
}
