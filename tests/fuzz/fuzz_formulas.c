// SPDX-License-Identifier: GPL-2.0-only
// Evaluates every formula on counts that need make no sense. The formulas themselves are tables.
#include "fuzz.h"
#include "machines.h"

struct input {
	const uint8_t *data;
	size_t size;
};

// Two bytes span every magnitude; 0 once they run out.
static uint64_t take_count(struct input *input)
{
	if (input->size < 2)
		return 0;
	input->data += 2;
	input->size -= 2;
	return (uint64_t)input->data[-2] << input->data[-1] % 57;
}

static void fill(struct pmuscope_counts *counts, const struct plan *plan, struct input *input)
{
	*counts = (struct pmuscope_counts){ .time_ns = BENCH_START_NS + BENCH_SECOND };
	counts->aperf = take_count(input);
	vec_for_each(counter, &plan->cores[0].counters) {
		for (int set = 0; set < PMUSCOPE_MAX_SETS; set++) {
			if (!(counter->sets >> set & 1))
				continue;
			counts->set[set].active = counts->set[set].active ?: take_count(input);
			counts->set[set].count[counter->slot] = take_count(input);
		}
	}
	for (size_t i = 0; i < plan->uncore.count; i++) {
		counts->uncore[i].count = take_count(input);
		counts->uncore[i].running_ns = take_count(input);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct bench benches[18];
	struct input input = { data + 1, size - 1 };
	struct pmuscope_counts counts;
	struct interval interval;
	struct metrics metrics;
	struct bench *bench;
	char text[32];

	if (!size)
		return 0;
	bench = &benches[data[0] % ARRAY_SIZE(benches)];
	if (!bench->plan.core_count) {
		fuzz_machine(bench, data[0]);
		require(!bench_plan(bench, (struct request){ .metrics = true, .uncore = true }));
	}
	fill(&counts, &bench->plan, &input);
	bench_interval(&interval, &bench->plan, 0, &counts);
	metrics_compute(&interval, &metrics);
	require(metrics.verdict.words &&
		memchr(metrics.verdict.detail, 0, sizeof(metrics.verdict.detail)));
	for (enum metric metric = 0; metric < METRICS; metric++) {
		double number = metrics.value[metric].number;

		if (metrics.value[metric].unavailable)
			continue;
		require(isfinite(number) && number >= 0);
		require(metric_info[metric].unit != UNIT_SHARE || number <= 1 + 1e-9);
		metric_format(metric, number, text);
	}
	return 0;
}
