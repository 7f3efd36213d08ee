// SPDX-License-Identifier: GPL-2.0-only
// From snapshots to counts, metrics and a verdict.
#include "unit.h"

#include "bench.h"

struct rate {
	uint64_t event; // 0 ends a list
	double rate;
};

// Two cycles a nanosecond, so eight slots on Skylake and twelve on Zen 4.
static const struct rate skylake_mispredicting[] = {
	{ 0x003c, 2 }, { 0x00c0, 1.5 }, { 0x00c4, 0.4 }, { 0x00c5, 0.1 },   { 0x02c2, 1.6 },
	{ 0x010e, 4 }, { 0x010d, 0.4 }, { 0x019c, 1.6 }, { 0x013c, 0.024 }, { 0 },
};
static const struct rate zen4_chasing[] = {
	{ 0x0076, 2 },	      { 0x00c0, 0.6 }, { 0x00c1, 0.6 }, { 0x07aa, 0.6 },
	{ 0x100001ea0, 5.4 }, { 0x02d6, 1 },   { 0xa2d6, 0.9 }, { 0 },
};

static struct bench bench;
static struct pmuscope_counts before, after;
static struct interval interval;
static struct metrics metrics;

static double look_up(const void *context, uint64_t event, int set)
{
	const struct rate *rate = context;

	while (rate->event && rate->event != event)
		rate++;
	return rate->rate;
}

static void prepare(const char *cpu, bool smt, struct request request)
{
	plan_free(&bench.plan);
	bench_init(&bench, cpu, smt);
	assert_int_equal(bench_plan(&bench, request), 0);
	memset(&after, 0, sizeof(after));
}

static void compute(void)
{
	bench_interval(&interval, &bench.plan, 0, &after);
	metrics_compute(&interval, &metrics);
}

static void measure(const char *cpu, bool smt, uint64_t active_ns, const struct rate *rates)
{
	prepare(cpu, smt, (struct request){ .metrics = true });
	bench_run(bench.plan.cores, active_ns, look_up, rates, &after);
	compute();
}

#define assert_metric(metric, expected)                                                 \
	do {                                                                            \
		assert_null(metrics.value[metric].unavailable);                         \
		assert_float_equal(metrics.value[metric].number / (expected), 1, 1e-4); \
	} while (0)

static void assert_unavailable(enum metric metric, const char *reason)
{
	assert_non_null(metrics.value[metric].unavailable);
	assert_contains(metrics.value[metric].unavailable, reason);
}

static void figures_follow_from_the_counts(void **state)
{
	measure("skylake", false, BENCH_SECOND / 2, skylake_mispredicting);
	assert_metric(METRIC_LOAD, 0.5);
	assert_metric(METRIC_FREQUENCY, 2e9);
	assert_metric(METRIC_IPC, 0.75);
	assert_metric(METRIC_BRANCH_MISS_RATE, 0.25);
	assert_metric(METRIC_RETIRING, 0.2);
	assert_metric(METRIC_BAD_SPECULATION, 0.5);
	assert_metric(METRIC_MISPREDICTS, 0.5);
	assert_metric(METRIC_FRONTEND, 0.2);
	assert_metric(METRIC_BACKEND, 0.1);
	assert_unavailable(METRIC_CACHE_MISS_RATE, "did not occur");
	assert_string_equal(bottleneck_key(metrics.verdict.bottleneck), "bad_speculation");
	assert_string_equal(metrics.verdict.words, "mispredicted branches");
	assert_true(metrics.coverage > 0.1 && metrics.coverage < 1);
}

static void a_sibling_thread_takes_its_share(void **state)
{
	measure("zen4", true, BENCH_SECOND, zen4_chasing);
	assert_metric(METRIC_BACKEND, 0.45);
	assert_metric(METRIC_MEMORY_BOUND, 0.405);
	assert_metric(METRIC_SMT_CONTENTION, 0.5);
	assert_string_equal(metrics.verdict.words, "waiting for memory");
	// Never alone on its core, so it has half the slots, and fills more than those.
	measure("skylake", true, BENCH_SECOND, skylake_mispredicting);
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_BAD_SPECULATION);
	assert_metric(METRIC_BAD_SPECULATION, 5.0 / 9);
}

static void the_front_end_is_not_blamed_for_mispredictions(void **state)
{
	struct rate rates[] = { { 0x00c3, 0.001 },    { 0x0076, 1 }, { 0x00c0, 1 },
				{ 0x00c1, 1 },	      { 0x07aa, 3 }, { 0x1000001a0, 3 },
				{ 0x1060001a0, 0.4 }, { 0 } };

	measure("zen4", false, BENCH_SECOND, rates);
	assert_string_equal(metrics.verdict.words, "waiting for code");
	rates[0].rate = 0.04;
	measure("zen4", false, BENCH_SECOND, rates);
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_FRONTEND);
	assert_contains(metrics.verdict.detail, "mispredicted");
}

static void an_estimate_names_two_causes_too(void **state)
{
	static const struct rate rates[] = {
		{ 0x0076, 1 }, { 0x00c0, 3 }, { 0x00c1, 3 }, { 0x00c3, 0.02 }, { 0 }
	};

	measure("zen3", false, BENCH_SECOND, rates);
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_RETIRING);
	assert_contains(metrics.verdict.detail,
			"by estimate, do useful work, but 36% go to mispredicted");
}

// The program runs ten times as many of everything in some sets.
static double in_phases(const void *context, uint64_t event, int set)
{
	return look_up(context, event, set) * (set % 2 ? 10 : 1);
}

static void rotation_cannot_flip_a_verdict(void **state)
{
	static const struct sampler_request samplers[] = { { "cycles" }, { "taken-branches" } };

	for (size_t count = 0; count <= ARRAY_SIZE(samplers); count++) {
		prepare("skylake", false,
			(struct request){
				.samplers = samplers, .sampler_count = count, .metrics = true });
		bench_run(bench.plan.cores, BENCH_SECOND, in_phases, skylake_mispredicting, &after);
		compute();
		assert_metric(METRIC_BAD_SPECULATION, 0.5);
		assert_metric(METRIC_BACKEND, 0.1);
		assert_metric(METRIC_BRANCH_MISS_RATE, 0.25);
	}
}

static void every_cpu_gets_a_verdict_or_a_reason(void **state)
{
	static const struct rate rates[] = {
		{ 0x003c, 1 },	    { 0x0076, 1 }, { 0x013c, 1 }, { 0x023c, 1 },
		{ 0x0400, 4 },	    { 0x8300, 4 }, { 0x0074, 4 }, { 0x02a4, 8 },
		{ 0x100001ea0, 6 }, { 0xffae, 1 }, { 0x0187, 1 }, { 0 },
	};
	const struct part *part;

	for (size_t i = 0; (part = part_at(i / 2)); i++) {
		measure(part->name, i % 2, BENCH_SECOND, rates);
		if (part->design == OTHER_INTEL) {
			assert_null(bottleneck_key(metrics.verdict.bottleneck));
			assert_contains(metrics.verdict.detail, "no event table");
			continue;
		}
		assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_BACKEND);
		assert_int_equal(metrics.verdict.estimated, !!(part->design & ZEN1_TO_3));
		assert_int_equal(!!metrics.value[METRIC_BACKEND].unavailable,
				 metrics.verdict.estimated);
		assert_true(strlen(metrics.verdict.words) <= 22);
	}
}

static void impossible_counts_are_dropped(void **state)
{
	static const struct rate rates[] = { { 0x003c, 1 }, { 0x00c0, 1 },   { 0x02c2, 5 },
					     { 0x010e, 5 }, { 0x00c4, 0.1 }, { 0x00c5, 0.2 },
					     { 0 } };

	measure("skylake", false, BENCH_SECOND, rates);
	assert_int_equal(metrics.dropped, 2);
	assert_unavailable(METRIC_BRANCH_MISS_RATE, "contradict");
	assert_unavailable(METRIC_LIGHT_OPERATIONS, "contradict");
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_NONE);
	assert_metric(METRIC_IPC, 1);

	before = after;
	after.set[0].active--;
	interval_init(&interval, &bench.plan, 0, BENCH_SECOND);
	interval_add(&interval, 0, &before, &after);
	metrics_compute(&interval, &metrics);
	assert_int_equal(metrics.dropped, 1);
	assert_unavailable(METRIC_LOAD, "backwards");
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_NONE);
}

static void compute_between(uint64_t from_ns, uint64_t to_ns)
{
	interval_init(&interval, &bench.plan, from_ns, to_ns);
	interval_add(&interval, 0, &before, &after);
	metrics_compute(&interval, &metrics);
}

static void sleep_is_idle_time(void **state)
{
	uint64_t fell_asleep = BENCH_START_NS + BENCH_SECOND, later = 100 * BENCH_SECOND;

	measure("skylake", false, BENCH_SECOND, skylake_mispredicting);
	after.state = PMUSCOPE_STATE_ASLEEP;
	before = (struct pmuscope_counts){ 0 };
	compute_between(BENCH_START_NS, fell_asleep + 3 * BENCH_SECOND);
	assert_metric(METRIC_LOAD, 0.25);

	before = after;
	compute_between(later - BENCH_SECOND, later);
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_IDLE);
	assert_null(metrics.value[METRIC_LOAD].unavailable);
	assert_true(metrics.value[METRIC_LOAD].number == 0);
	assert_unavailable(METRIC_IPC, "nothing ran");

	// The long sleep before an interval is no part of it.
	after.state = 0;
	after.time_ns = later;
	bench_run(bench.plan.cores, BENCH_SECOND / 2, look_up, skylake_mispredicting, &after);
	compute_between(later, later + BENCH_SECOND);
	assert_metric(METRIC_LOAD, 0.5);
}

static void without_aperf_load_is_unknown(void **state)
{
	static const struct rate asleep[] = { { 0x003c, 0.01 }, { 0 } };

	plan_free(&bench.plan);
	bench_init(&bench, "skylake", false);
	bench.hardware.cores->features = 0;
	assert_int_equal(bench_plan(&bench, (struct request){ .metrics = true }), 0);
	memset(&after, 0, sizeof(after));
	bench_run(bench.plan.cores, BENCH_SECOND, look_up, asleep, &after);
	after.aperf = 0;
	compute();
	assert_unavailable(METRIC_LOAD, "APERF");
	assert_unavailable(METRIC_FREQUENCY, "APERF");
	assert_int_equal(metrics.verdict.bottleneck, BOTTLENECK_IDLE);
}

static void rotated_counts_are_scaled_and_say_so(void **state)
{
	static const char *const events[] = { "cycles", "branches", "r1", "r2", "r3",
					      "r4",	"r5",	    "r6", "r7" };
	struct count count;

	prepare("skylake", false, (struct request){ events, ARRAY_SIZE(events) });
	bench_run(bench.plan.cores, 1000, look_up, skylake_mispredicting, &after);
	compute();
	count = interval_count(&interval, 0);
	assert_true(count.coverage == 1 && count.exact == 2000);
	count = interval_count(&interval, 1);
	assert_true(count.coverage == 0.5 && count.exact == 200 && count.total.number == 400);
	assert_unavailable(METRIC_IPC, "not counted");

	memset(&after.set[1], 0, sizeof(after.set[1]));
	compute();
	assert_contains(interval_count(&interval, 8).total.unavailable, "too short");
}

static void kinds_of_core_add_up_but_do_not_mix(void **state)
{
	static const char *const events[] = { "cycles:u", "instructions:u", "topdown.slots:u" };
	static const struct rate fast[] = { { 0x003c, 2 }, { 0x00c0, 6 }, { 0x0400, 12 }, { 0 } };
	static const struct rate slow[] = { { 0x003c, 1 }, { 0x00c0, 1 }, { 0 } };

	prepare("alderlake", false, (struct request){ events, ARRAY_SIZE(events) });
	bench_run(&bench.plan.cores[0], 1000, look_up, fast, &after);
	compute();
	memset(&before, 0, sizeof(before));
	memset(&after, 0, sizeof(after));
	bench_run(&bench.plan.cores[1], 2000, look_up, slow, &after);
	interval_add(&interval, 1, &before, &after);
	assert_int_equal(interval_count(&interval, 1).exact, 8000);
	assert_null(interval_count(&interval, 2).total.unavailable);
	assert_null(interval_count(&interval, 1).only);
	assert_string_equal(interval_count(&interval, 2).only, "P-cores");
	metrics_compute(&interval, &metrics);
	assert_int_equal(metrics.core, 1);
	assert_metric(METRIC_IPC, 1);
	metrics_compute_core(&interval, 0, &metrics);
	assert_metric(METRIC_IPC, 3);
	bench_interval(&interval, &bench.plan, 1, &after);
	assert_contains(interval_count(&interval, 2).total.unavailable, "kind of core");
}

// Each uncore event counts a million in the half second that it runs.
static void measure_uncore(const char *cpu)
{
	prepare(cpu, false, (struct request){ .uncore = true });
	after.time_ns = BENCH_START_NS + BENCH_SECOND;
	for (size_t i = 0; i < bench.plan.uncore.count; i++)
		after.uncore[i] = (struct pmuscope_uncore_count){ 1000000, BENCH_SECOND / 2 };
	compute();
}

static void the_uncore_gives_rates(void **state)
{
	measure_uncore("zen3");
	assert_metric(METRIC_LLC_MISSES, 2e6);
	assert_metric(METRIC_MEMORY_BANDWIDTH, 8 * 64 * 2e6);
	assert_unavailable(METRIC_MEMORY_BANDWIDTH_DERIVED, "not derived");
	assert_metric(METRIC_PACKAGE_POWER, 2);
	measure_uncore("sapphirerapids");
	assert_unavailable(METRIC_MEMORY_BANDWIDTH, "MSRs");
	assert_metric(METRIC_MEMORY_BANDWIDTH_DERIVED, 2 * 64 * 2e6);
	after.state = PMUSCOPE_STATE_DISTURBED;
	compute();
	assert_unavailable(METRIC_MEMORY_BANDWIDTH_DERIVED, "another program");
}

static void numbers_keep_three_figures(void **state)
{
	char text[32];

	assert_string_equal(metric_format(METRIC_FREQUENCY, 3.2e9, text), "3.20 GHz");
	assert_string_equal(metric_format(METRIC_MEMORY_BANDWIDTH, 999.9e6, text), "1.00 GB/s");
	assert_string_equal(metric_format(METRIC_PACKAGE_POWER, 125.2, text), "125 W");
	assert_string_equal(metric_format(METRIC_BACKEND, 0.4811, text), "48.1%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_follow_from_the_counts),
		cmocka_unit_test(a_sibling_thread_takes_its_share),
		cmocka_unit_test(the_front_end_is_not_blamed_for_mispredictions),
		cmocka_unit_test(an_estimate_names_two_causes_too),
		cmocka_unit_test(rotation_cannot_flip_a_verdict),
		cmocka_unit_test(every_cpu_gets_a_verdict_or_a_reason),
		cmocka_unit_test(impossible_counts_are_dropped),
		cmocka_unit_test(sleep_is_idle_time),
		cmocka_unit_test(rotated_counts_are_scaled_and_say_so),
		cmocka_unit_test(kinds_of_core_add_up_but_do_not_mix),
		cmocka_unit_test(the_uncore_gives_rates),
		cmocka_unit_test(numbers_keep_three_figures),
		cmocka_unit_test(without_aperf_load_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
