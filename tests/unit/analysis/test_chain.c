// SPDX-License-Identifier: GPL-2.0-only
// Loop-carried dependency chains.
#include <math.h>

#include "analysis/estimate.h"
#include "assembled.h"
#include "pmu/design.h"
#include "unit.h"

// All of the code is the loop's body. Its first instruction loads with this latency, if not NaN.
// The other latencies are Skylake's.
static struct chain chain_of(struct flow flow, double first_latency)
{
	double *latencies = allocate(flow.instructions.count, sizeof(*latencies));
	step_list path = { 0 };
	struct chain chain;

	for (uint32_t i = 0; i < flow.instructions.count; i++) {
		vec_push(&path, (struct step){ i, 1 });
		latencies[i] = i ? NAN : first_latency;
	}
	dataflow_trace(&path, &flow, true);
	estimate_latencies(core_speeds_find(SKL), &flow, &path);
	chain_find(&chain, &path, &flow, latencies);
	free(latencies);
	vec_free(&path);
	flow_free(&flow);
	return chain;
}

#define EXPECT(text, latency, link_count, expected, sibling_count)     \
	do {                                                           \
		struct chain chain = chain_of(FLOW_OF(text), latency); \
		assert_int_equal(chain.links.count, link_count);       \
		assert_float_equal(chain.cycles, expected, 0.01);      \
		assert_int_equal(chain.siblings, sibling_count);       \
		vec_free(&chain.links);                                \
	} while (0)

static void the_slowest_chain_wins(void **state)
{
	EXPECT("imul eax, eax, 31; add eax, [rdi]; add rdi, 4", NAN, 2, 4, 1);
	EXPECT("addsd xmm0, xmm4; addsd xmm1, xmm4; addsd xmm2, xmm4; inc rdi", NAN, 1, 4, 3);
}

static void a_slow_load_beside_the_chain_is_not_on_it(void **state)
{
	EXPECT("movsd xmm1, [rdi]; addsd xmm0, xmm1; add rdi, 8", 300, 1, 4, 1);
}

static void a_chase_takes_the_measured_latency(void **state)
{
	EXPECT("mov rdi, [rdi+8]; inc eax", 180, 1, 180, 1);
	EXPECT("mov rdi, [rdi+8]; inc eax", NAN, 1, 5, 1);
}

static void chains_pass_through_memory(void **state)
{
	EXPECT("mov eax, [rbp-4]; imul eax, eax; mov [rbp-4], eax", NAN, 3, 8, 1);
	// Through a pointer that is loaded afresh each time.
	EXPECT("mov rax, [rbp-8]; movsd xmm0, [rax+8]; mulsd xmm0, xmm1; mov rdx, [rbp-8];"
	       "movsd [rdx+8], xmm0",
	       NAN, 3, 9, 1);
	// a[i] = a[i - 1] * x
	EXPECT("movsd xmm0, [rdi+rcx*8-8]; mulsd xmm0, xmm1; movsd [rdi+rcx*8], xmm0; inc rcx", NAN,
	       3, 9, 1);
	// a[i] *= x
	EXPECT("movsd xmm0, [rdi+rcx*8]; mulsd xmm0, xmm1; movsd [rdi+rcx*8], xmm0; inc rcx", NAN,
	       0, 0, 0);
	// a[i] = a[i - 3] * x
	EXPECT("movsd xmm0, [rdi-24]; mulsd xmm0, xmm1; movsd [rdi], xmm0; add rdi, 8", NAN, 3, 3,
	       1);
	// The first iteration alone reads what it wrote.
	EXPECT("movsd xmm0, [rdi]; mulsd xmm0, xmm1; movsd [rdi+rcx*8], xmm0; inc rcx", NAN, 0, 0,
	       0);
}

static void a_load_across_two_stores_cannot_be_forwarded(void **state)
{
	EXPECT("mov eax, [rdi-3]; mov [rdi], eax; add rdi, 2", NAN, 2, 15, 1);
	EXPECT("movzx eax, word ptr [rdi-1]; mov [rdi], eax; add rdi, 2", NAN, 2, 5, 1);
}

static void counters_are_no_chains(void **state)
{
	EXPECT("add rdi, 8; lea rsi, [rsi+rdx*2]; sub ecx, 1; inc ecx; inc ecx", NAN, 0, 0, 0);
	EXPECT("lea rdi, [rdi+rdi*4+1]", NAN, 1, 1, 1);
	EXPECT("add rax, [rdi]; add rdi, 8", NAN, 1, 1, 1);
	// One in memory waits for its store.
	EXPECT("add dword ptr [rbp-4], 1", NAN, 1, 6, 1);
}

static void clearing_a_register_breaks_a_false_dependency(void **state)
{
	EXPECT("cvtsi2sd xmm0, edi; sqrtsd xmm0, xmm0", NAN, 2, 23, 1);
	EXPECT("pxor xmm0, xmm0; cvtsi2sd xmm0, edi; sqrtsd xmm0, xmm0", NAN, 0, 0, 0);
}

static void a_call_ends_what_is_known_of_its_registers(void **state)
{
	EXPECT("imul rax, rax; call rbp; add rbx, 1", NAN, 0, 0, 0);
	// The compiler knew that the function leaves this one alone.
	EXPECT("imul rsi, rsi; call rbp", NAN, 1, 3, 1);
}

static void a_chain_may_take_two_iterations(void **state)
{
	EXPECT("mov rcx, rax; imul rax, rdx, 3; mov rdx, rcx", NAN, 3, 1.5, 1);
}

static void any_bytes_make_a_sound_flow(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		size_t size = 1 + random_below(&seed, 200);
		uint8_t code[200];
		struct chain chain;
		struct flow flow;

		// Short jumps, one byte in eight.
		for (size_t i = 0; i < size; i++)
			code[i] = random_below(&seed, 8) ? random_below(&seed, 256) : 0x75;
		flow = flow_between(code, code + size);
		assert_int_equal(flow.order.count, flow.blocks.count);
		assert_int_equal(flow.blocks.at[flow.blocks.count - 1].end,
				 flow.instructions.count);
		chain = chain_of(flow, NAN);
		assert_true(chain.cycles >= 0 && !chain.cycles == !chain.links.count);
		vec_free(&chain.links);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_slowest_chain_wins),
		cmocka_unit_test(a_slow_load_beside_the_chain_is_not_on_it),
		cmocka_unit_test(a_chase_takes_the_measured_latency),
		cmocka_unit_test(chains_pass_through_memory),
		cmocka_unit_test(a_load_across_two_stores_cannot_be_forwarded),
		cmocka_unit_test(counters_are_no_chains),
		cmocka_unit_test(clearing_a_register_breaks_a_false_dependency),
		cmocka_unit_test(a_call_ends_what_is_known_of_its_registers),
		cmocka_unit_test(a_chain_may_take_two_iterations),
		cmocka_unit_test(any_bytes_make_a_sound_flow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
