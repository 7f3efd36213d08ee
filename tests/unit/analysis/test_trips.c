// SPDX-License-Identifier: GPL-2.0-only
// Which cycles of a function are loops, given how often each block ran.
#include <math.h>

#include "analysis/trips.h"
#include "assembled.h"
#include "unit.h"

#define NEST "xor eax, eax; 2: inc esi; inc edx; 3: add eax, ecx; js 3b; dec edi; jnz 2b; ret"

// Returns the iterations of the block's loop, or 0 if it is in none.
static double merge(struct flow *flow, const double *runs, uint32_t block)
{
	struct block_count counts[32] = { 0 };

	for (size_t i = 0; i < flow->blocks.count; i++)
		counts[i].executions = runs[i];
	trips_merge_loops(flow, counts);
	if (flow->blocks.at[block].loop == FLOW_NONE)
		return 0;
	return trips_iterations(flow, flow->blocks.at[block].loop, counts).executions;
}

static void expect(struct flow flow, const double *runs, uint32_t block, double iterations)
{
	assert_true(merge(&flow, runs, block) == iterations);
	flow_free(&flow);
}

static void a_rare_way_back_is_no_inner_loop(void **state)
{
	expect(FLOW_OF(NEST), (double[]){ 0, 1000, 1100, 1000, 0 }, 2, 1000);
}

static void a_long_inner_loop_stays_one(void **state)
{
	expect(FLOW_OF(NEST), (double[]){ 0, 1000, 50000, 1000, 0 }, 2, 50000);
	expect(FLOW_OF(NEST), (double[]){ 0, 1000, 50000, 1000, 0 }, 1, 1000);
}

static void a_long_loop_on_a_rare_path_stays_one(void **state)
{
	expect(FLOW_OF("2: test eax, 1; jz 4f; mov ecx, 50; 3: dec ecx; jnz 3b; 4: dec edi; jnz 2b; ret"),
	       (double[]){ 1000, 10, 500, 1000, 0 }, 2, 500);
}

static void a_short_loop_that_does_the_work_sets_the_iterations(void **state)
{
	expect(FLOW_OF(NEST), (double[]){ 0, 1000, 3000, 1000, 0 }, 1, 3000);
}

static void a_function_that_seldom_starts_again_is_no_loop(void **state)
{
	expect(FLOW_OF("2: inc eax; js 2b; ret"), (double[]){ 1010, 1000 }, 0, 0);
}

static void a_detour_round_a_body_of_many_paths_is_part_of_it(void **state)
{
	expect(FLOW_OF("2: inc r8; inc r9; inc r10; inc r11; 3: js 4f; inc eax; 4: jp 5f; inc ebx;"
		       "5: jo 6f; inc ecx; 6: jb 7f; inc edx; 7: jnz 3b; dec edi; jnz 2b; ret"),
	       (double[]){ 100, 1000, 500, 1000, 500, 1000, 500, 1000, 500, 1000, 100, 0 }, 0,
	       1000);
}

static void a_body_may_itself_be_made_of_short_loops(void **state)
{
	expect(FLOW_OF("2: inc r8; inc r9; inc r10; inc r11; inc r12; 3: inc esi; 8: js 4f; inc eax; 4: jp 5f; inc ebx;"
		       "5: jo 6f; inc ecx; 6: jb 7f; inc edx; 7: jnz 8b; jnz 3b; dec edi; jnz 2b; ret"),
	       (double[]){ 100, 1000, 1000, 500, 1000, 500, 1000, 500, 1000, 500, 1000, 1000, 100,
			   0 },
	       0, 1000);
}

#define THREADED "jmp [rdi]; inc eax; jmp [rsi]; dec eax; jmp [rsi]; ret"

static void each_dispatch_of_threaded_code_is_an_iteration(void **state)
{
	expect(FLOW_OF(THREADED), (double[]){ 1, 600, 400, 1 }, 1, 1000);
	// Two switches in a row, and code of which nothing was counted.
	expect(FLOW_OF(THREADED), (double[]){ 1000, 600, 400, 1000 }, 1, 0);
	expect(FLOW_OF(THREADED), (double[]){ NAN, NAN, NAN, NAN }, 1, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rare_way_back_is_no_inner_loop),
		cmocka_unit_test(a_long_inner_loop_stays_one),
		cmocka_unit_test(a_long_loop_on_a_rare_path_stays_one),
		cmocka_unit_test(a_short_loop_that_does_the_work_sets_the_iterations),
		cmocka_unit_test(a_function_that_seldom_starts_again_is_no_loop),
		cmocka_unit_test(a_detour_round_a_body_of_many_paths_is_part_of_it),
		cmocka_unit_test(a_body_may_itself_be_made_of_short_loops),
		cmocka_unit_test(each_dispatch_of_threaded_code_is_an_iteration),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
