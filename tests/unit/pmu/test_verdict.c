// SPDX-License-Identifier: GPL-2.0-only
// The words for given shares of slots, and for a target that mostly does not run.
#include "unit.h"

#include "base/clock.h"
#include "bench.h"
#include "pmu/layout.h"

static struct bench bench;

struct slots {
	double retiring, mispredicts, frontend, memory, core;
	double misses; // a cycle
};

static struct verdict judge(struct slots slots)
{
	struct metrics metrics = { 0 };
	struct value *value = metrics.value;

	if (!bench.plan.layout) {
		bench_init(&bench, "skylake", false);
		assert_int_equal(bench_plan(&bench, (struct request){ .metrics = true }), 0);
	}
	value[METRIC_RETIRING].number = value[METRIC_LIGHT_OPERATIONS].number = slots.retiring;
	value[METRIC_BAD_SPECULATION].number = value[METRIC_MISPREDICTS].number = slots.mispredicts;
	value[METRIC_FRONTEND].number = value[METRIC_FETCH_LATENCY].number = slots.frontend;
	value[METRIC_BACKEND].number = slots.memory + slots.core;
	value[METRIC_MEMORY_BOUND].number = slots.memory;
	value[METRIC_CORE_BOUND].number = slots.core;
	value[METRIC_IPC].number = 1;
	value[METRIC_BRANCH_MPKI].number = 1000 * slots.misses;
	return verdict_find(&metrics, bench.plan.layout->pmus[0].design, false);
}

static void assert_verdict(struct slots slots, const char *brief, const char *detail)
{
	struct verdict verdict = judge(slots);

	assert_string_equal(verdict_in_brief(&verdict), brief);
	assert_contains(verdict.detail, detail);
}

static void a_large_second_cause_is_named(void **state)
{
	assert_verdict((struct slots){ 0.63, 0.32, 0.04, 0.01 }, "work + mispredicts",
		       "63% of the slots do useful work, but 32% go to mispredicted branches. ");
	assert_verdict((struct slots){ 0.2, 0.3, 0.05, 0.45 }, "memory + mispredicts",
		       "Another 30%");
	assert_verdict((struct slots){ 0.25, 0, 0, 0.4, 0.35 }, "memory + results", "Another 35%");
	assert_verdict((struct slots){ 0.62, 0.09, 0.1, 0.05, 0.14 }, "work + results",
		       "38% are lost, the most (14%) to waiting for results");
}

static void one_cause_stands_alone(void **state)
{
	assert_verdict((struct slots){ 0.85, 0.05, 0.05, 0.05 }, "doing useful work", "a chain");
	assert_verdict((struct slots){ 0.4, 0.05, 0.05, 0.5 }, "waiting for memory", "loads");
}

static void refills_count_with_their_mispredictions(void **state)
{
	assert_verdict((struct slots){ 0.2, 0.5, 0.3, .misses = 0.03 }, "mispredicted branches",
		       "");
	assert_verdict((struct slots){ 0.2, 0.3, 0.5, .misses = 0.05 }, "refill after misses", "");
	assert_verdict((struct slots){ 0.66, 0.18, 0.16, .misses = 0.02 }, "work + mispredicts",
		       "34% go to mispredicted branches and the refills after them");
	assert_verdict((struct slots){ 0.2, 0.5, 0.3 }, "mispredicts + fetch", "Another 30%");
}

static void no_third_of_the_slots_goes_unmentioned(void **state)
{
	uint64_t seed = 3;

	for (int round = 0; round < 5000; round++) {
		double parts[5], sum = 0;
		struct verdict verdict;

		for (int i = 0; i < 5; i++)
			sum += parts[i] = (double)(1 + random_below(&seed, i ? 100 : 600));
		verdict = judge((struct slots){ parts[0] / sum, parts[1] / sum, parts[2] / sum,
						parts[3] / sum, parts[4] / sum,
						(double)random_below(&seed, 30) / 1000 });
		if (verdict.bottleneck == BOTTLENECK_RETIRING && 3 * parts[0] < 2 * sum)
			assert_true(verdict.second.bottleneck > BOTTLENECK_RETIRING);
		if (verdict.second.bottleneck) {
			assert_string_not_equal(verdict.second.words, verdict.words);
			assert_contains(verdict.detail, verdict.second.words);
			assert_null(strstr(verdict.detail, "Few slots"));
		}
		assert_true(strlen(verdict_in_brief(&verdict)) <= 22);
		assert_true(strlen(verdict.detail) + 1 < sizeof(verdict.detail));
	}
}

#define PERCENT (NS_PER_SECOND / 100)

// Of a second that was watched throughout.
static struct downtime watched(int running, int asleep)
{
	return (struct downtime){ .elapsed_ns = NS_PER_SECOND,
				  .running_ns = running * PERCENT,
				  .watched_ns = NS_PER_SECOND,
				  .looks = 25,
				  .asleep_ns = asleep * PERCENT,
				  .asleep_looks = asleep / 4 };
}

static void assert_waits(struct downtime downtime, const char *words, const char *detail)
{
	struct verdict verdict = judge((struct slots){ 0.9, 0.1 });

	assert_int_equal(verdict_allow_for_downtime(&verdict, &downtime), !!detail);
	assert_string_equal(verdict.words, words);
	assert_int_equal(verdict.bottleneck,
			 detail && !downtime.queued_ns ? BOTTLENECK_IDLE : BOTTLENECK_RETIRING);
	assert_contains(verdict.detail, detail ?: "Few slots");
}

static void waiting_comes_first_with_what_the_looks_show(void **state)
{
	struct downtime downtime = watched(20, 80);

	assert_waits(downtime, "mostly asleep", "it ran for 20% of 1.00 s.");
	downtime.waiting_ns[WAIT_TASK] = downtime.waiting_ns[WAIT_FUTEX] = 80 * PERCENT;
	downtime.waiting_ns[WAIT_INPUT] = 80 * PERCENT;
	assert_waits(downtime, "mostly asleep",
		     "wait for input, and for nearly all of it for a lock");
	downtime.holding_ns[WAIT_INPUT] = 50 * PERCENT;
	assert_waits(
		downtime, "mostly asleep",
		"most of the rest, threads wait for a mutex that is held across a wait for input");
	assert_waits(watched(60, 40), "doing useful work", NULL);
	assert_waits((struct downtime){ .elapsed_ns = 10 * NS_PER_MS }, "doing useful work", NULL);
	assert_waits((struct downtime){ 0 }, "doing useful work", NULL);
}

static void time_in_a_queue_or_in_the_kernel_is_no_sleep(void **state)
{
	struct downtime downtime = watched(25, 0);

	assert_waits(downtime, "mostly not running", "asleep, or waiting for a CPU");
	downtime.queued_ns = NS_PER_SECOND;
	assert_waits(downtime, "waiting for a CPU", "its CPU quota");
	downtime.flags = DOWNTIME_USER_ONLY;
	assert_waits(downtime, "doing useful work", NULL);
}

static void any_recorded_figures_give_a_sane_verdict(void **state)
{
	uint64_t seed = 8;

	for (int round = 0; round < 5000; round++) {
		struct verdict verdict = judge((struct slots){ 0.3, 0.7 });
		uint64_t words[sizeof(struct downtime) / 8];
		struct downtime downtime;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = random_below(&seed, UINT64_MAX) >> random_below(&seed, 64) >> 1;
		memcpy(&downtime, words, sizeof(downtime));
		if (!verdict_allow_for_downtime(&verdict, &downtime))
			continue;
		assert_true(downtime.running_ns <= downtime.elapsed_ns / 2);
		assert_true(strlen(verdict.words) <= 22);
		assert_int_equal(verdict.detail[strlen(verdict.detail) - 1], '.');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_large_second_cause_is_named),
		cmocka_unit_test(one_cause_stands_alone),
		cmocka_unit_test(refills_count_with_their_mispredictions),
		cmocka_unit_test(no_third_of_the_slots_goes_unmentioned),
		cmocka_unit_test(waiting_comes_first_with_what_the_looks_show),
		cmocka_unit_test(time_in_a_queue_or_in_the_kernel_is_no_sleep),
		cmocka_unit_test(any_recorded_figures_give_a_sane_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
