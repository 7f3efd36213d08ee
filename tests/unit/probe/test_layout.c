// SPDX-License-Identifier: GPL-2.0-only
// What may be timed, and what is written in its place. Nothing here is run.
#include "assembled.h"
#include "probe/form.h"
#include "probe/harness.h"
#include "probe/layout.h"
#include "unit.h"

static const uint8_t *code_of(const struct flow *flow, const struct instruction *is)
{
	return flow->code + (is->address - flow->address);
}

static void expect_each(struct flow flow, bool allowed)
{
	vec_for_each(each, &flow.instructions) {
		const struct instruction *is = &each->is;

		if (form_allowed(is, code_of(&flow, is)) != allowed)
			fail_msg("wrong about %s",
				 instruction_text(code_of(&flow, is), is->length, 0, false));
	}
	flow_free(&flow);
}

static void arithmetic_and_moves_are_allowed(void **state)
{
	expect_each(FLOW_OF("add rax, [rdi]; div rcx; lea eax, [rbx+rcx]; cqo; bswap eax; sete al;"
			    "crc32 eax, cl; pdep eax, ebx, ecx; push rbx; lock xadd [rdi], eax;"
			    "mov rax, fs:[8]; prefetcht0 [rdi]; endbr64; divsd xmm0, xmm1;"
			    "aesenc xmm0, xmm1; vzeroupper; vfmadd231ps ymm0, ymm1, [rdi];"
			    "vgatherdps ymm0, [rdi+ymm1*4], ymm2; kmovw k1, eax;"
			    "vpternlogd zmm20%{k1%}, zmm1, zmm2, 3; vpcompressd [rdi]%{k1%}, zmm3"),
		    true);
}

static void all_else_is_refused(void **state)
{
	expect_each(FLOW_OF("syscall; sysenter; int 0x80; int3; ud2; hlt; ret; iretq; cpuid; rdtsc;"
			    "rdpmc; wrmsr; in al, dx; mov cr3, rax; mov ds, eax; pop fs; popfq;"
			    "std; wrfsbase rax; wrpkru; rep stosb; movsb; xlatb; clflush [rdi];"
			    "maskmovdqu xmm0, xmm1; ldmxcsr [rdi]; fxrstor [rdi]; xrstor [rdi];"
			    "fld st(1); paddb mm0, mm1; rdrand eax; vmcall; jmp fword ptr [rdi]"),
		    false);
}

static struct probe probe_of(const struct flow *flow, uint64_t *seed)
{
	struct probe probe = { 0 };

	vec_for_each(each, &flow->instructions) {
		const struct instruction *is = &each->is;

		if (form_allowed(is, code_of(flow, is)))
			vec_push(&probe.steps,
				 (struct probe_step){ is, code_of(flow, is),
						      .taken = is->branch && random_below(seed, 2),
						      .dropped = !random_below(seed, 8),
						      .pinned = random_below(seed, 4)
									? 0
									: SCRATCH_ADDRESS + 60 });
	}
	probe.unrolled = random_below(seed, 3);
	return probe;
}

static void assert_harmless(const struct instruction *is, const uint8_t *code,
			    const struct flow *all)
{
	struct form form;

	if (is->branch == BRANCH_INDIRECT_JUMP || is->branch == BRANCH_INDIRECT_CALL) {
		assert_true(is->loads && !instruction_inputs(is));
		assert_in_range(is->memory.displacement, CODE_ADDRESS, CODE_ADDRESS + CODE_BYTES);
	} else if (is->branch == BRANCH_CALL) {
		assert_in_range(is->target, harness_address(harness_end),
				CODE_ADDRESS + HARNESS_BYTES);
	} else if (is->branch) {
		// Never into the middle of an instruction.
		assert_true(is->target == harness_address(harness_return) ||
			    flow_target(all, is) != FLOW_NONE);
	} else if (!is->is_nop) {
		assert_true(form_read(&form, code, is->length));
		assert_false(is->memory.thread_local);
		assert_true(!is->locked ||
			    (!instruction_address_inputs(is) && is->memory.displacement % 64 == 0));
	}
}

// Reads back all that lies between the first step and the entry.
static size_t check_loop(const struct layout *layout, const uint8_t *code)
{
	struct flow flow = { .address = layout->top };
	size_t size = layout->entry - layout->top, count;

	flow_decode(&flow, memcpy(allocate(size, 1), code + layout->top - CODE_ADDRESS, size),
		    size);
	vec_for_each(each, &flow.instructions)
		assert_harmless(&each->is, code_of(&flow, &each->is), &flow);
	count = flow.instructions.count;
	flow_free(&flow);
	return count;
}

static void any_bytes_become_harmless_code(void **state)
{
	static const uint8_t prefixes[] = { 0x0f, 0x48, 0x62, 0x64, 0x66, 0xc4, 0xc5, 0xf0, 0xf3 };
	uint8_t *code = allocate(CODE_BYTES, 1);
	struct layout layout = { 0 };
	size_t checked = 0;
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		uint8_t bytes[48];
		struct probe probe;
		struct flow flow;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = random_below(&seed, 4)
					   ? random_below(&seed, 256)
					   : prefixes[random_below(&seed, sizeof(prefixes))];
		flow = flow_between(bytes, bytes + sizeof(bytes));
		probe = probe_of(&flow, &seed);
		if (layout_write(&layout, code, &probe))
			checked += check_loop(&layout, code);
		probe_free(&probe);
		flow_free(&flow);
	}
	assert_true(checked > 20000);
	vec_free(&layout.steps);
	free(code);
}

static void a_step_that_is_not_allowed_is_not_written(void **state)
{
	struct flow flow = FLOW_OF("syscall");
	uint8_t *code = allocate(CODE_BYTES, 1);
	struct layout layout = { 0 };
	struct probe probe = { 0 };

	vec_push(&probe.steps, (struct probe_step){ flow_at(&flow, 0), flow.code });
	assert_false(layout_write(&layout, code, &probe));
	assert_null(memmem(code, CODE_BYTES, flow.code, flow.size));
	vec_free(&layout.steps);
	probe_free(&probe);
	flow_free(&flow);
	free(code);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_and_moves_are_allowed),
		cmocka_unit_test(all_else_is_refused),
		cmocka_unit_test(any_bytes_become_harmless_code),
		cmocka_unit_test(a_step_that_is_not_allowed_is_not_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
