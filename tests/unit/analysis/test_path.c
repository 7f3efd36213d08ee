// SPDX-License-Identifier: GPL-2.0-only
// Paths through loops with many ways, and what the table makes of them.
#include <math.h>

#include "analysis/estimate.h"
#include "analysis/overlap.h"
#include "assembled.h"
#include "pmu/design.h"
#include "unit.h"

#define MAX_BLOCKS 8

struct counted {
	struct flow flow;
	struct block_count counts[MAX_BLOCKS];
	double times[MAX_BLOCKS];
	step_list path;
	struct loop_model model;
};

// Of the first loop, which is an innermost one, on Skylake.
static struct counted count(struct flow flow, const double executions[MAX_BLOCKS])
{
	struct counted loop = { flow };

	for (size_t i = 0; i < MAX_BLOCKS; i++)
		loop.times[i] = loop.counts[i].executions = executions[i];
	path_find(&loop.path, &flow, 0, loop.counts, loop.times);
	estimate_loop(&loop.model, core_speeds_find(SKL), &flow, &loop.path);
	return loop;
}

#define COUNTED(text, ...) count(FLOW_OF(text), (double[MAX_BLOCKS]){ __VA_ARGS__ })

static void release(struct counted *loop)
{
	loop_model_free(&loop->model);
	vec_free(&loop->path);
	flow_free(&loop->flow);
}

static double share_of(const struct counted *loop, uint32_t block)
{
	double share = 0;

	vec_for_each(step, &loop->path)
		share += step->instruction == loop->flow.blocks.at[block].first ? step->share : 0;
	return share;
}

static void a_chain_in_a_branch_counts_by_its_share(void **state)
{
	struct counted loop = COUNTED(
		"2: test edi, esi; jz 3f; divsd xmm0, xmm1; 3: dec edi; jnz 2b", 100, 25, 100);

	assert_float_equal(share_of(&loop, 1), 0.25, 0.001);
	assert_int_equal(loop.model.chain.links.count, 1);
	assert_float_equal(loop.model.chain.cycles, 14 * 0.25, 0.001);
	release(&loop);
}

static void a_rare_block_is_left_out(void **state)
{
	struct counted loop =
		COUNTED("2: imul eax, eax; test edi, esi; jz 3f; mov ecx, eax; 3: dec edi; jnz 2b",
			100, 1, 100);

	assert_int_equal(path_iterations(&loop.path), 1);
	assert_float_equal(loop.model.chain.cycles, 3, 0.001);
	release(&loop);
}

static void an_interpreters_cases_take_turns(void **state)
{
	struct counted loop =
		COUNTED("2: jmp [rsi+rdx*8]; imul eax, eax; jmp 3f; add eax, [rdi]; jmp 3f;"
			"div ecx; jmp 3f; 3: dec edi; jnz 2b; ret",
			90, 30, 60, 0, 90);

	assert_int_equal(path_iterations(&loop.path), 3);
	assert_float_equal(share_of(&loop, 3), 0, 0);
	assert_float_equal(loop.model.chain.cycles, (3 + 1 + 1) / 3.0, 0.001);
	release(&loop);
}

static void any_shares_are_met(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		double outer = random_below(&seed, 1001),
		       inner = outer * random_below(&seed, 101) / 100;
		struct counted loop = COUNTED(
			"2: test edi, esi; jz 4f; test edi, edx; jz 3f; inc eax; inc ebx; 3: inc ecx; jmp 5f;"
			"4: inc r8; inc r9; 5: dec edi; jnz 2b",
			1000, outer, inner, outer, 1000 - outer, 1000);

		for (uint32_t block = 0; block < 6; block++)
			assert_float_equal(share_of(&loop, block),
					   loop.counts[block].executions / 1000, 0.15);
		// The two sides of a branch never share an iteration.
		assert_float_equal(share_of(&loop, 1) + share_of(&loop, 4), 1, 0.001);
		release(&loop);
	}
}

#define EXPECT_UNIT(text, unit, expected)                                         \
	do {                                                                      \
		struct counted loop = COUNTED("2: " text "; dec edi; jnz 2b", 1); \
		assert_int_equal(loop.model.limit, MODEL_THROUGHPUT);             \
		assert_string_equal(loop.model.busiest, unit_name(unit));         \
		assert_float_equal(loop.model.cycles, expected, 0.001);           \
		release(&loop);                                                   \
	} while (0)

static void the_table_tells_the_units_apart(void **state)
{
	EXPECT_UNIT("vdivpd ymm0, ymm1, ymm2", UNIT_DIVIDER, 8);
	EXPECT_UNIT("vpcmpeqd ymm2, ymm2, ymm2; vpgatherdd ymm0, [rsi+ymm1*4], ymm2", UNIT_GATHERS,
		    5);
	EXPECT_UNIT(".rept 3; pshufd xmm0, xmm1, 1; .endr", UNIT_SHUFFLES, 3);
	EXPECT_UNIT(".rept 3; imul eax, ecx, 77; .endr", UNIT_MULTIPLIER, 3);
	EXPECT_UNIT(".rept 3; mov [rsi], eax; .endr", UNIT_STORES, 3);
	EXPECT_UNIT(".rept 6; mov eax, [rsi]; .endr", UNIT_LOADS, 3);
	EXPECT_UNIT("mov [rsi], al; mov ecx, [rsi]", UNIT_FORWARDING, 3.75);
	EXPECT_UNIT("call rbx", UNIT_BRANCHES, 5);
	EXPECT_UNIT(".rept 11; nop; .endr", UNIT_ISSUE, 3);
}

static double inner_cycles(struct counted loop)
{
	struct origin origin = { .cpuid = "GenuineIntel,6,85,4" };
	struct model *model = model_new(&origin);
	double cycles;

	overlap_correct(model, &loop.model, &loop.flow, 0, loop.counts, loop.times);
	cycles = loop.model.cycles;
	model_free(model);
	release(&loop);
	return cycles;
}

#define NEST(start) \
	"2: " start "; mov ecx, esi; 3: addsd xmm0, xmm1; dec ecx; jnz 3b; dec edi; jnz 2b"

static void short_chains_that_start_afresh_overlap(void **state)
{
	assert_true(inner_cycles(COUNTED(NEST("pxor xmm0, xmm0"), 10, 80, 10)) < 1.1);
	assert_float_equal(inner_cycles(COUNTED(NEST("pxor xmm0, xmm0"), 10, 8000, 10)), 4, 0.001);
	assert_float_equal(inner_cycles(COUNTED(NEST("nop"), 10, 80, 10)), 4, 0.001);
}

static void a_short_loop_is_written_out_even_if_it_tests_first(void **state)
{
	struct counted loop = COUNTED(
		"2: xor ecx, ecx; jmp 4f; 3: inc ecx; 4: cmp ecx, 8; jl 3b; dec edi; jnz 2b", 10,
		80, 90, 10);

	loop.path.count = 0;
	path_find_nest(&loop.path, &loop.flow, 1, (bool[]){ true, false }, loop.counts, loop.times);
	assert_float_equal(share_of(&loop, 1), 8, 0);
	assert_float_equal(share_of(&loop, 2), 9, 0);
	release(&loop);
}

static void short_loops_side_by_side_overlap_too(void **state)
{
	assert_true(inner_cycles(COUNTED(
			    "2: mov ecx, esi; 3: addsd xmm0, xmm2; dec ecx; jnz 3b; mov ecx, esi;"
			    "4: addsd xmm1, xmm2; dec ecx; jnz 4b; dec edi; jnz 2b",
			    10, 80, 10, 80, 10)) < 2.1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_in_a_branch_counts_by_its_share),
		cmocka_unit_test(a_rare_block_is_left_out),
		cmocka_unit_test(an_interpreters_cases_take_turns),
		cmocka_unit_test(any_shares_are_met),
		cmocka_unit_test(the_table_tells_the_units_apart),
		cmocka_unit_test(short_chains_that_start_afresh_overlap),
		cmocka_unit_test(a_short_loop_is_written_out_even_if_it_tests_first),
		cmocka_unit_test(short_loops_side_by_side_overlap_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
