// SPDX-License-Identifier: GPL-2.0-only
// How accesses walk through memory, by their code and by their sampled addresses.
#include "analysis/stride.h"
#include "analysis/touches.h"
#include "assembled.h"
#include "unit.h"

// Of the first instruction.
static void expect(struct flow flow, enum walk walk, int64_t bytes)
{
	step_list path = { 0 };
	struct stride *strides;

	for (uint32_t i = 0; i < flow.instructions.count; i++)
		vec_push(&path, (struct step){ i, 1 });
	strides = strides_find(&path, &flow);
	assert_int_equal(strides->walk, walk);
	assert_int_equal(strides->bytes, bytes);
	free(strides);
	vec_free(&path);
	flow_free(&flow);
}

static void the_code_tells_the_walk(void **state)
{
	expect(FLOW_OF("add eax, [rdi+rcx*4]; inc rcx"), WALK_SEQUENTIAL, 4);
	expect(FLOW_OF("mov [rdi], eax; sub rdi, 64"), WALK_SEQUENTIAL, -64);
	expect(FLOW_OF("mov [rdi], eax; add rdi, 4096"), WALK_STRIDED, 4096);
	expect(FLOW_OF("mov [rdi], eax; add rdi, rsi"), WALK_STRIDED, 0);
	expect(FLOW_OF("mov [rsp+8], eax; inc eax"), WALK_FIXED, 0);
	expect(FLOW_OF("mov rdi, [rdi]"), WALK_SCATTERED, 0);
	expect(FLOW_OF("inc dword ptr [rdx+rax*4]; movzx eax, byte ptr [rdi]; inc rdi"),
	       WALK_SCATTERED, 0);
}

static void an_unrolled_loop_is_sequential_if_it_leaves_no_line_out(void **state)
{
	expect(FLOW_OF("add eax, [rdi]; add eax, [rdi+64]; add rdi, 128"), WALK_SEQUENTIAL, 128);
	expect(FLOW_OF("add eax, [rdi+64]; add eax, [rdi]; add rdi, 128"), WALK_SEQUENTIAL, 128);
	expect(FLOW_OF("add eax, [rdi]; add eax, [rdi+8]; add rdi, 128"), WALK_STRIDED, 128);
	expect(FLOW_OF("add eax, [rdi+8]; add eax, [rdi]; add rdi, 128"), WALK_STRIDED, 128);
}

static void an_unoptimised_index_lives_on_the_stack(void **state)
{
	expect(FLOW_OF("mov edx, [rax]; add qword ptr [rbp-8], 1; mov rax, [rbp-8]; shl rax, 2; add rax, [rbp-16]"),
	       WALK_SEQUENTIAL, 4);
}

static void addresses_tell_the_footprint_whatever_strays(void **state)
{
	uint64_t seed = 1;

	for (uint64_t bytes = 1 << 16; bytes <= 1 << 30; bytes *= 4) {
		struct touches touches = { 0 };

		for (int i = 0; i < 1000; i++)
			touches_add(&touches,
				    &(struct sample){
					    .address = i % 20 ? 4096 + random_below(&seed, bytes)
							      : 0x7ffe00000000 });
		assert_in_range(touches_footprint(&touches), bytes / 2, bytes * 2);
		assert_true(touches_repetition(&touches) < 0.05);
		touches_free(&touches);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_code_tells_the_walk),
		cmocka_unit_test(an_unrolled_loop_is_sequential_if_it_leaves_no_line_out),
		cmocka_unit_test(an_unoptimised_index_lives_on_the_stack),
		cmocka_unit_test(addresses_tell_the_footprint_whatever_strays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
