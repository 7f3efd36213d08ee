// SPDX-License-Identifier: GPL-2.0-only
// The checks. Their lengths and periods follow the CPU's speed, so that each takes some
// milliseconds and interrupts as rarely on any machine.
#include "selftest/checks.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "base/text.h"
#include "selftest/trial.h"

// More than any L2 cache holds.
#define RING_LINES (1 << 16)
#define LINE_BYTES 64

struct check {
	struct trial trial;
	const struct pmu_core *core;
	uint64_t ms; // cycles in a millisecond
	const char *ring;
	struct sampler_request sampler;
	struct error detail;
	// What the samples showed: how many were looked at, were right and had some property.
	double seen, right, marked;
};

typedef enum check_outcome judge(struct check *check);

// Sets the detail and yields the outcome.
#define conclude(check, holds, ...) \
	(error_set(&(check)->detail, __VA_ARGS__), (holds) ? CHECK_PASSED : CHECK_FAILED)

static bool is_near(double found, double expected, double tolerance)
{
	return fabs(found - expected) <= tolerance * expected;
}

static enum check_outcome run(struct check *check, kernel *code, uint64_t iterations, judge *then)
{
	check->trial.kernel = code;
	check->trial.iterations = iterations;
	switch (trial_run(&check->trial, &check->detail)) {
	case TRIAL_RAN:
		return then(check);
	case TRIAL_IMPOSSIBLE:
		return CHECK_SKIPPED;
	default:
		return CHECK_FAILED;
	}
}

static void count(struct check *check, const char *const *events, size_t event_count)
{
	check->trial.request.events = events;
	check->trial.request.event_count = event_count;
}

static double counted(const struct check *check, size_t event)
{
	struct value total = interval_count(&check->trial.interval, event).total;

	return total.unavailable ? 0 : total.number;
}

static void sample(struct check *check, const char *event, uint64_t period,
		   void (*look)(void *check, const struct sample *sample))
{
	// An odd period stays out of step with the loops.
	check->sampler = (struct sampler_request){ event, (period + PMUSCOPE_MIN_PERIOD) | 1 };
	check->trial.request.samplers = &check->sampler;
	check->trial.request.sampler_count = 1;
	check->trial.on_sample = look;
	check->trial.context = check;
}

static double percent(double part, double whole)
{
	return whole ? 100 * part / whole : 0;
}

static enum check_outcome judge_counts(struct check *check)
{
	uint64_t branches = check->trial.iterations, instructions = KERNEL_LOOP_LENGTH * branches;

	return conclude(check,
			is_near(counted(check, 0), instructions, 0.001) &&
				is_near(counted(check, 1), branches, 0.001),
			"%s instructions of %s, %s branches of %s",
			text_count(counted(check, 0)).text, text_count(instructions).text,
			text_count(counted(check, 1)).text, text_count(branches).text);
}

static enum check_outcome check_counts(struct check *check)
{
	static const char *const events[] = { "instructions", "branches" };

	count(check, events, ARRAY_SIZE(events));
	return run(check, kernel_loop, 10 * check->ms, judge_counts);
}

static enum check_outcome judge_mispredictions(struct check *check)
{
	double rate = percent(counted(check, 0), check->trial.iterations);

	return conclude(check, is_near(rate, 50, 0.1),
			"%.1f%% of coin tosses missed; 50%% expected", rate);
}

static enum check_outcome check_mispredictions(struct check *check)
{
	static const char *const events[] = { "branch-misses" };

	count(check, events, ARRAY_SIZE(events));
	return run(check, kernel_toss, check->ms / 2, judge_mispredictions);
}

static enum check_outcome judge_verdict(struct check *check)
{
	const struct metrics *metrics = &check->trial.metrics;
	enum bottleneck found = metrics->verdict.bottleneck, expected = BOTTLENECK_BACKEND;

	if (check->trial.kernel == kernel_independent)
		expected = BOTTLENECK_RETIRING;
	else if (check->trial.kernel == kernel_toss)
		expected = BOTTLENECK_BAD_SPECULATION;
	if (found == BOTTLENECK_NONE) {
		error_set(&check->detail, "%s", metrics->verdict.detail);
		return metrics->dropped ? CHECK_FAILED : CHECK_SKIPPED;
	}
	// Some cores lose more slots refilling after a misprediction than on the wrong path.
	if (expected == BOTTLENECK_BAD_SPECULATION && found == BOTTLENECK_FRONTEND &&
	    metrics->value[METRIC_BAD_SPECULATION].number > 0.2)
		expected = found;
	return conclude(check, found == expected, "%s (%s%s); %s expected", metrics->verdict.words,
			bottleneck_key(found), metrics->verdict.estimated ? ", estimated" : "",
			bottleneck_key(expected));
}

static enum check_outcome check_retiring(struct check *check)
{
	check->trial.request.metrics = true;
	return run(check, kernel_independent, 3 * check->ms, judge_verdict);
}

static enum check_outcome check_speculation(struct check *check)
{
	check->trial.request.metrics = true;
	return run(check, kernel_toss, check->ms, judge_verdict);
}

static enum check_outcome check_back_end(struct check *check)
{
	check->trial.request.metrics = true;
	return run(check, kernel_dependent, check->ms, judge_verdict);
}

static bool in_loop(const struct sample *sample)
{
	return sample->ip >= (uintptr_t)kernel_loop_start &&
	       sample->ip < (uintptr_t)kernel_loop_end;
}

static void add_period(void *context, const struct sample *sample)
{
	struct check *check = context;

	check->seen++;
	check->right += in_loop(sample);
	check->marked += (double)sample->period;
}

static enum check_outcome judge_periods(struct check *check)
{
	double share = percent(check->marked, KERNEL_LOOP_LENGTH * check->trial.iterations);

	return conclude(check, is_near(share, 100, 0.02) && check->right >= 0.98 * check->seen,
			"%.0f samples, %.0f in the loop, stand for %.1f%% of its instructions",
			check->seen, check->right, share);
}

static enum check_outcome check_samples(struct check *check)
{
	check->trial.request.imprecise = true;
	sample(check, "instructions", check->ms / 4, add_period);
	return run(check, kernel_loop, 12 * check->ms, judge_periods);
}

// PEBS samples the branch alone, and IBS any of the loop's ops.
static void note_exactness(void *context, const struct sample *sample)
{
	struct check *check = context;
	bool ibs = check->core->slots >> PMUSCOPE_SLOT_IBS & 1;

	check->seen++;
	check->right += (sample->misc & PERF_RECORD_MISC_EXACT_IP) &&
			(ibs ? in_loop(sample) : sample->ip == (uintptr_t)kernel_loop_branch);
}

static enum check_outcome judge_exactness(struct check *check)
{
	return conclude(check, check->seen >= 20 && check->right >= 0.95 * check->seen,
			"%.0f of %.0f %s samples are exactly where expected", check->right,
			check->seen, check->trial.plan.samplers.at->method);
}

static enum check_outcome check_precision(struct check *check)
{
	bool ibs = check->core->slots >> PMUSCOPE_SLOT_IBS & 1;

	sample(check, ibs ? "cycles:p" : "branches:p", check->ms / 8, note_exactness);
	return run(check, kernel_loop, 12 * check->ms, judge_exactness);
}

static void note_load(void *context, const struct sample *sample)
{
	union perf_mem_data_src source = { sample->data_source };
	struct check *check = context;

	if (!(source.mem_op & PERF_MEM_OP_LOAD))
		return;
	check->seen++;
	check->right += sample->ip == (uintptr_t)kernel_chase_load &&
			sample->address - (uintptr_t)check->ring < RING_LINES * LINE_BYTES;
	check->marked += sample->latency;
}

static enum check_outcome judge_loads(struct check *check)
{
	return conclude(
		check, check->seen >= 20 && check->right >= 0.95 * check->seen,
		"%.0f of %.0f have the right instruction and data; mean latency %.0f cycles",
		check->right, check->seen, check->seen ? check->marked / check->seen : 0);
}

static enum check_outcome check_loads(struct check *check)
{
	bool ibs = check->core->slots >> PMUSCOPE_SLOT_IBS & 1;

	check->trial.request.fields = PMUSCOPE_FIELD_MEMORY;
	sample(check, "mem-loads", ibs ? 4096 + check->ms / 1024 : check->ms / 1024, note_load);
	return run(check, kernel_chase, ibs ? 4 * RING_LINES + check->ms / 4 : check->ms / 4,
		   judge_loads);
}

static void note_branches(void *context, const struct sample *sample)
{
	struct check *check = context;

	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct perf_branch_entry *branch = &sample->branches[i];

		if (branch->from != (uintptr_t)kernel_jump_site)
			continue;
		check->seen++;
		check->right += branch->to == (uintptr_t)kernel_jump_heads ||
				branch->to == (uintptr_t)kernel_jump_tails;
		check->marked += branch->mispred;
	}
}

static enum check_outcome judge_branches(struct check *check)
{
	double rate = percent(check->marked, check->seen);

	// Four standard errors, and a little for the predictor's own habits.
	return conclude(check,
			check->seen >= 40 && check->right == check->seen &&
				fabs(rate - 50) <= 3 + 200 / sqrt(check->seen),
			"%.0f of %.0f have a right target, %.1f%% missed; 50%% expected",
			check->right, check->seen, rate);
}

// IBS sees one op in a sample, so it needs many more samples.
static enum check_outcome check_branches(struct check *check)
{
	bool ibs = !check->core->branch_depth;

	check->trial.request.branches = PERF_SAMPLE_BRANCH_ANY;
	sample(check, "taken-branches", ibs ? 4096 + check->ms / 64 : check->ms / 64,
	       note_branches);
	return run(check, kernel_jump, ibs ? 500000 + 3 * check->ms : check->ms, judge_branches);
}

static void note_caller(void *context, const struct sample *sample)
{
	struct check *check = context;
	bool found = false;

	for (size_t i = 0; i < sample->callchain_size; i++)
		found |= sample->callchain[i] == (uintptr_t)kernel_nested_return;
	check->seen++;
	check->right += found;
}

static enum check_outcome judge_callers(struct check *check)
{
	return conclude(check, check->seen >= 20 && check->right >= 0.95 * check->seen,
			"%.0f of %.0f samples have the right caller", check->right, check->seen);
}

static enum check_outcome check_callers(struct check *check)
{
	check->trial.request.fields = PMUSCOPE_FIELD_CALLCHAIN;
	sample(check, "instructions", check->ms / 4, note_caller);
	return run(check, kernel_nested, 4 * check->ms, judge_callers);
}

static void count_whole_cpu(struct check *check)
{
	static const char *const events[] = { "cycles" };

	count(check, events, ARRAY_SIZE(events));
	check->trial.request.per_process = false;
	check->trial.request.privilege = 0;
}

// APERF and the PMU count the same cycles.
static enum check_outcome judge_frequency(struct check *check)
{
	const struct value *value = check->trial.metrics.value;
	double cycles = value[METRIC_FREQUENCY].number * value[METRIC_CPUS_BUSY].number *
			check->trial.seconds;
	char text[32];

	if (value[METRIC_FREQUENCY].unavailable) {
		error_set(&check->detail, "%s", value[METRIC_FREQUENCY].unavailable);
		return CHECK_SKIPPED;
	}
	return conclude(check, is_near(cycles, counted(check, 0), 0.05),
			"%s and the load explain %.1f%% of the cycles counted",
			metric_format(METRIC_FREQUENCY, value[METRIC_FREQUENCY].number, text),
			percent(cycles, counted(check, 0)));
}

static enum check_outcome check_frequency(struct check *check)
{
	count_whole_cpu(check);
	return run(check, kernel_dependent, check->ms, judge_frequency);
}

// The rest of the machine adds to these, so there is no exact answer.
static enum check_outcome judge_uncore(struct check *check)
{
	static const enum metric shown[] = { METRIC_LLC_ACCESSES, METRIC_MEMORY_BANDWIDTH,
					     METRIC_MEMORY_BANDWIDTH_DERIVED,
					     METRIC_PACKAGE_POWER };
	struct error *detail = &check->detail;
	bool plausible = true;
	char text[32];

	*detail->text = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		const struct value *value = &check->trial.metrics.value[shown[i]];

		if (value->unavailable)
			continue;
		plausible &= value->number > 0 &&
			     value->number < (shown[i] == METRIC_PACKAGE_POWER ? 2e3 : 1e13);
		error_set(detail, "%s%s%s %s", detail->text, *detail->text ? ", " : "",
			  metric_info[shown[i]].label,
			  metric_format(shown[i], value->number, text));
	}
	if (*detail->text)
		return plausible ? CHECK_PASSED : CHECK_FAILED;
	error_set(detail, "%s", check->trial.metrics.value[METRIC_PACKAGE_POWER].unavailable);
	return check->trial.plan.uncore.count ? CHECK_FAILED : CHECK_SKIPPED;
}

static enum check_outcome check_uncore(struct check *check)
{
	count_whole_cpu(check);
	check->trial.request.uncore = true;
	return run(check, kernel_chase, check->ms / 4, judge_uncore);
}

static const struct {
	const char *feature;
	judge *check;
} checks[] = {
	{ "counts", check_counts },
	{ "mispredictions", check_mispredictions },
	{ "bottleneck: retiring", check_retiring },
	{ "bottleneck: branches", check_speculation },
	{ "bottleneck: back end", check_back_end },
	{ "samples", check_samples },
	{ "precise samples", check_precision },
	{ "load samples", check_loads },
	{ "branch records", check_branches },
	{ "call graphs", check_callers },
	{ "frequency", check_frequency },
	{ "uncore and power", check_uncore },
};

// Each line points to the next, in an order that visits all and that no prefetcher follows.
static char *make_ring(void)
{
	char *ring = allocate(RING_LINES, LINE_BYTES);

	for (size_t line = 0; line < RING_LINES; line++) {
		char *next = ring + (line * 40501 + 1) % RING_LINES * LINE_BYTES;

		memcpy(ring + line * LINE_BYTES, &next, sizeof(next));
	}
	return ring;
}

// The last that we may run on, since the first tends to take the machine's interrupts; or -1.
static int choose_cpu(const struct pmu_core *core)
{
	struct cpuset allowed = { 0 };
	int chosen = -1;

	sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
	cpuset_for_each(cpu, &core->cpus)
		chosen = cpuset_has(&allowed, cpu) ? cpu : chosen;
	return chosen;
}

static int check_core(check_results *results, const struct pmu_hardware *hardware, size_t core,
		      const char *ring, struct error *error)
{
	int cpu = choose_cpu(&hardware->cores[core]);

	if (cpu < 0) {
		vec_push(results, (struct check_result){
					  "all", core, cpu, CHECK_SKIPPED,
					  copy_string("this process may not run on these cores") });
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct check check = {
			.trial = { hardware,
				   cpu,
				   { .per_process = true, .privilege = PMUSCOPE_COUNT_USER },
				   .data = ring },
			.core = &hardware->cores[core],
			.ms = hardware->tsc_khz,
			.ring = ring,
		};
		enum check_outcome outcome = checks[i].check(&check);

		plan_free(&check.trial.plan);
		// If even the first capture cannot start, the PMU is busy or forbidden, not faulty.
		if (!results->count && outcome == CHECK_FAILED && !check.trial.seconds)
			return fail(error, "%s", check.detail.text);
		vec_push(results, (struct check_result){ checks[i].feature, core, cpu, outcome,
							 copy_string(check.detail.text) });
	}
	return 0;
}

int checks_run(check_results *results, const struct pmu_hardware *hardware, struct error *error)
{
	char *ring = make_ring();
	int status = 0;

	for (size_t core = 0; !status && core < hardware->core_count; core++)
		status = check_core(results, hardware, core, ring, error);
	free(ring);
	return status;
}

void checks_free(check_results *results)
{
	vec_for_each(result, results)
		free(result->detail);
	vec_free(results);
}
