// SPDX-License-Identifier: GPL-2.0-only
// Instructions, blocks and loops.
#include "assembled.h"
#include "unit.h"

static void expect_arithmetic(struct flow flow, enum operation operation, enum width width,
			      int lanes)
{
	vec_for_each(instruction, &flow.instructions) {
		assert_int_equal(instruction->is.arithmetic.operation, operation);
		assert_int_equal(instruction->is.arithmetic.width, width);
		assert_int_equal(instruction->is.arithmetic.lanes, lanes);
	}
	flow_free(&flow);
}

static void arithmetic_is_counted_by_lane(void **state)
{
	expect_arithmetic(FLOW_OF("addsd xmm0, xmm1; vsubss xmm0, xmm1, [rax]"), OPERATION_FP_ADD,
			  WIDTH_SCALAR, 1);
	expect_arithmetic(FLOW_OF("mulpd xmm0, xmm1"), OPERATION_FP_MUL, WIDTH_128, 2);
	expect_arithmetic(FLOW_OF("vfmadd231ps ymm0, ymm1, ymm2; vfnmsub132ps ymm0, ymm1, [rax]"),
			  OPERATION_FP_FMA, WIDTH_256, 8);
	expect_arithmetic(FLOW_OF("vdivps zmm0, zmm1, zmm30"), OPERATION_FP_DIV, WIDTH_512, 16);
	expect_arithmetic(FLOW_OF("fdivrp st(1), st; fidiv dword ptr [rax]"), OPERATION_FP_DIV,
			  WIDTH_X87, 1);
	expect_arithmetic(FLOW_OF("vpaddusb ymm0, ymm1, ymm2"), OPERATION_INT_ADD, WIDTH_256, 32);
	expect_arithmetic(FLOW_OF("pmuludq xmm0, xmm1"), OPERATION_INT_MUL, WIDTH_128, 2);
	expect_arithmetic(FLOW_OF("pmullw mm0, mm1"), OPERATION_INT_MUL, WIDTH_64, 4);
	expect_arithmetic(FLOW_OF("idiv rcx; div byte ptr [rax]"), OPERATION_INT_DIV, WIDTH_SCALAR,
			  1);
	expect_arithmetic(FLOW_OF("inc dword ptr [rax]; sub eax, ebx; lea eax, [rdi+rsi]"),
			  OPERATION_INT_ADD, WIDTH_SCALAR, 1);
}

static void housekeeping_is_not_arithmetic(void **state)
{
	expect_arithmetic(
		FLOW_OF("sub rsp, 40; sub eax, eax; lea rax, [rip+64]; lea rdi, [rsp+8]; cmp eax, 1"),
		OPERATION_NONE, WIDTH_SCALAR, 1);
}

static void loops_nest(void **state)
{
	struct flow flow = FLOW_OF("xor eax, eax; 2: mov ecx, 9; 3: add eax, ecx; dec ecx; jnz 3b;"
				   "dec edi; jnz 2b; ret");
	const struct block *blocks = flow.blocks.at;

	assert_int_equal(flow.blocks.count, 5);
	assert_int_equal(flow.loops.count, 2);
	assert_int_equal(blocks[0].loop, FLOW_NONE);
	assert_int_equal(blocks[1].loop, blocks[3].loop);
	assert_int_equal(flow.loops.at[blocks[2].loop].outer, blocks[1].loop);
	assert_int_equal(blocks[4].loop, FLOW_NONE);
	assert_true(blocks[1].always && blocks[2].always && blocks[3].always);
	flow_free(&flow);
}

static void a_loop_tested_at_its_end_has_its_header_there(void **state)
{
	struct flow flow = FLOW_OF("jmp 4f; 2: test esi, 1; jz 3f; inc edx; 3: inc eax;"
				   "4: cmp eax, edi; jl 2b; ret");
	const struct block *blocks = flow.blocks.at;

	assert_int_equal(flow.loops.count, 1);
	assert_int_equal(flow.loops.at->header, 4);
	assert_true(blocks[1].always && blocks[3].always && blocks[4].always);
	assert_false(blocks[2].always);
	flow_free(&flow);
}

static void the_cases_of_a_switch_are_in_its_loop(void **state)
{
	struct flow flow =
		FLOW_OF("2: inc rdi; jmp [rsi+rdi*8]; nop; inc eax; jmp 2b; dec eax; jmp 2b; ret");

	assert_int_equal(flow.blocks.count, 5);
	assert_int_equal(flow.blocks.at[1].loop, FLOW_NONE);
	assert_int_equal(flow.blocks.at[2].loop, 0);
	assert_int_equal(flow.blocks.at[3].loop, 0);
	assert_int_equal(flow.blocks.at[4].loop, FLOW_NONE);
	flow_free(&flow);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_is_counted_by_lane),
		cmocka_unit_test(housekeeping_is_not_arithmetic),
		cmocka_unit_test(loops_nest),
		cmocka_unit_test(a_loop_tested_at_its_end_has_its_header_there),
		cmocka_unit_test(the_cases_of_a_switch_are_in_its_loop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
