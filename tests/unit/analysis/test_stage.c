// SPDX-License-Identifier: GPL-2.0-only
// Loops must run on made-up data. How fast they do is for the emulator's tests and the benchmark.
#include <math.h>

#include "analysis/model.h"
#include "analysis/path.h"
#include "analysis/stage.h"
#include "assembled.h"
#include "probe/form.h"
#include "unit.h"

#define ROUNDS 300

static step_list path_of(const struct flow *flow)
{
	struct block_count *counts = allocate(flow->blocks.count, sizeof(*counts));
	double *times = allocate(flow->blocks.count, sizeof(*times));
	step_list path = { 0 };

	for (size_t i = 0; i < flow->blocks.count; i++)
		counts[i].executions = 1;
	path_find(&path, flow, 0, counts, times);
	free(counts);
	free(times);
	return path;
}

// Returns how often the probe had to be mended, and in `cut` whether that cost it a chain.
static int mends_of(struct stopwatch *stopwatch, struct flow flow, bool *cut)
{
	step_list path = path_of(&flow);
	struct timing timing;
	struct stage stage;
	int mends = 0;

	assert_null(stage_build(&stage, &flow, &path));
	while ((timing = stopwatch_time(stopwatch, &stage.probe, 1, false)).step != NO_STEP) {
		assert_true(stage_mend(&stage, &stage.probe, timing));
		mends++;
	}
	*cut = stage.cut;
	stage_free(&stage);
	vec_free(&path);
	flow_free(&flow);
	assert_int_equal(timing.outcome, TIMED);
	return mends;
}

#define LOOP(body) "2: " body "; dec r15; jnz 2b"
#define EXPECT_MENDS(text, count, is_cut)                                       \
	do {                                                                    \
		bool cut;                                                       \
		assert_int_equal(mends_of(*state, FLOW_OF(text), &cut), count); \
		assert_int_equal(cut, is_cut);                                  \
	} while (0)

static int set_up(void **state)
{
	*state = allocate(1, sizeof(struct stopwatch));
	return 0;
}

static int tear_down(void **state)
{
	stopwatch_free(*state);
	free(*state);
	return 0;
}

static void need_sandbox(void)
{
	struct sandbox sandbox;

	if (sandbox_start(&sandbox))
		skip();
	sandbox_end(&sandbox);
}

static void common_addresses_need_no_mending(void **state)
{
	need_sandbox();
	EXPECT_MENDS(LOOP("movaps xmm0, [rsi+rax]; movaps [rdi+rax], xmm0; add rax, 16"), 0, false);
	EXPECT_MENDS(LOOP("mov edx, [rsi+rax*4]; mov [rdi+rax*4], edx; sub eax, 1"), 0, false);
	EXPECT_MENDS(LOOP("add rax, [rdi]; mov rdi, [rdi+8]"), 0, false);
	EXPECT_MENDS(LOOP("movzx eax, byte ptr [rsi]; inc dword ptr [rdi+rax*4]; inc rsi"), 0,
		     false);
	EXPECT_MENDS(LOOP("mov rax, [rsi]; inc qword ptr [rax+24]; add rsi, 8"), 0, false);
	EXPECT_MENDS(LOOP("addsd xmm0, [rsi]; add rsi, rdx; mov [rdi], eax; add rdi, 8192"), 0,
		     false);
	EXPECT_MENDS(
		LOOP("mov rax, [rbp-8]; mov rdx, [rbp-16]; inc byte ptr [rdx+rax]; inc qword ptr [rbp-8]"),
		0, false);
	EXPECT_MENDS(
		LOOP("mov rax, fs:[16]; add rax, [rip+4096]; push rax; call rbx; pop rcx; add rbp, [rax]"),
		0, false);
	EXPECT_MENDS(
		LOOP("mov eax, [rsi]; xor edx, edx; div dword ptr [rdi]; add rsi, 4; add rdi, 4"),
		0, false);
	EXPECT_MENDS("2: add rax, [rdi]; jmp 2b", 0, false);
}

static void every_register_may_be_in_use(void **state)
{
	need_sandbox();
	EXPECT_MENDS("2: .irp r,rax,rcx,rdx,rbx,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15;"
		     "add \\r, [rsp]; .endr; jnz 2b",
		     0, false);
}

static void wild_addresses_and_divisions_are_mended(void **state)
{
	need_sandbox();
	EXPECT_MENDS(LOOP("mov rax, rcx; bswap rax; mov [rax], edx; inc rcx"), 1, false);
	EXPECT_MENDS(LOOP("not rax; mov rax, [rdi+rax]; ror rax, 9; btc rax, 50"), 1, true);
	EXPECT_MENDS(LOOP("xor ecx, ecx; div rcx"), 1, false);
}

static void any_loop_gets_a_sound_model(void **state)
{
	struct origin origin = { .live = true };
	struct model *model;
	size_t timed = 0;
	uint64_t seed = 1;

	need_sandbox();
	unsetenv("PMUSCOPE_LOOP_MODEL");
	model = model_new(&origin);
	for (int round = 0; round < ROUNDS; round++) {
		uint8_t code[100];
		struct loop_model loop;
		struct instruction is;
		struct flow flow;
		step_list path;
		size_t size = 0;

		for (size_t least = 1 + random_below(&seed, 60); size < least;) {
			for (size_t i = 0; i < 15; i++)
				code[size + i] = random_below(&seed, 256);
			if (instruction_decode(&is, code + size, 15, 0, false) && !is.branch &&
			    form_allowed(&is, code + size))
				size += is.length;
		}
		// jnz to the start.
		code[size] = 0x75;
		code[size + 1] = -(size + 2);
		flow = flow_between(code, code + size + 2);
		path = path_of(&flow);
		model_renew(model);
		model_loop(model, &loop, &flow, &path);
		assert_true(loop.cycles > 0 && isfinite(loop.cycles));
		assert_true(loop.relieved_cycles <= loop.throughput_cycles &&
			    loop.throughput_cycles <= loop.cycles);
		assert_true(loop.limit == MODEL_THROUGHPUT || loop.chain.links.count);
		assert_int_equal(loop.measured, !strstr(loop.basis, "since"));
		timed += loop.measured;
		loop_model_free(&loop);
		vec_free(&path);
		flow_free(&flow);
	}
	assert_true(timed > ROUNDS / 2);
	model_free(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(common_addresses_need_no_mending),
		cmocka_unit_test(every_register_may_be_in_use),
		cmocka_unit_test(wild_addresses_and_divisions_are_mended),
		cmocka_unit_test(any_loop_gets_a_sound_model),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
