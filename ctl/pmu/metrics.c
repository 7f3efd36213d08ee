// SPDX-License-Identifier: GPL-2.0-only
// Evaluates the metrics of an interval, and drops those that cannot be true.
#include <math.h>

#include "pmu/layout.h"

// Counters start and stop a few cycles apart, so a share may pass its limit by a little.
#define SLACK 1.05

struct reading {
	const struct interval *interval;
	const struct core_layout *core;
	struct metrics *metrics;
};

static struct value unavailable(const char *reason)
{
	return (struct value){ .unavailable = reason };
}

static struct value read_core(const void *context, const struct ratio *ratio, int input)
{
	const struct reading *reading = context;
	const struct interval *interval = reading->interval;
	size_t core = reading->metrics->core;
	uint64_t active = interval_active(interval, core, ratio->sets);

	if (!ratio->sets)
		return unavailable(interval->plan->layout->metrics
					   ? "this CPU has too few counters for it"
					   : "its events were not counted together");
	if (!interval->cores[core].active)
		return unavailable("nothing ran");
	if (!active)
		return unavailable(TOO_SHORT);
	reading->metrics->coverage = fmin(reading->metrics->coverage,
					  (double)active / (double)interval->cores[core].active);
	return (struct value){ (double)interval_sum(interval, core, ratio->sets, input) };
}

static struct value read_uncore(const void *context, const struct ratio *ratio, int input)
{
	const struct interval *interval = context;
	int index = interval->plan->layout->uncore.inputs.at[input].index;

	return index == NOWHERE ? unavailable("the uncore was not counted")
				: interval_uncore_rate(interval, index);
}

static const char *why_no_formula(const struct core_pmu *pmu, enum metric metric)
{
	if (pmu->cpu->limited)
		return pmu->cpu->limited;
	if (metric == METRIC_MEMORY_BANDWIDTH)
		return "the memory controllers cannot be read through MSRs";
	if (metric == METRIC_MEMORY_BANDWIDTH_DERIVED)
		return "it is not derived on this CPU";
	if (metric >= METRIC_RETIRING_ESTIMATE && metric <= METRIC_BACKEND_ESTIMATE)
		return "this CPU counts pipeline slots, so nothing is estimated";
	if (metric >= METRIC_RETIRING && metric <= METRIC_CORE_BOUND &&
	    (pmu->design->bit & ZEN1_TO_3))
		return "this CPU does not count pipeline slots";
	if (metric == METRIC_SMT_CONTENTION)
		return "no slots are counted as the sibling thread's";
	return "this CPU has no events for it";
}

static void evaluate_all(const struct reading *reading)
{
	const struct uncore_layout *uncore = &reading->interval->plan->layout->uncore;

	for (enum metric metric = METRIC_IPC; metric < METRICS; metric++) {
		bool is_core = metric < METRIC_FIRST_UNCORE;
		int ratio = is_core ? reading->core->ratios[metric] : uncore->ratios[metric];
		struct value *value = &reading->metrics->value[metric];

		if (ratio == NOWHERE)
			*value = unavailable(why_no_formula(reading->core->schedule.pmu, metric));
		else if (is_core)
			*value = program_evaluate(&reading->core->program, ratio, read_core,
						  reading);
		else
			*value = program_evaluate(&uncore->program, ratio, read_uncore,
						  reading->interval);
	}
}

static void blank(struct metrics *metrics, enum metric first, enum metric last, const char *reason)
{
	for (enum metric metric = first; metric <= last; metric++) {
		if (!metrics->value[metric].unavailable)
			metrics->value[metric] = unavailable(reason);
	}
}

static void drop(struct metrics *metrics, enum metric first, enum metric last)
{
	blank(metrics, first, last, "the counts contradict each other");
	metrics->dropped++;
}

static void check_limit(struct metrics *metrics, enum metric metric, double limit)
{
	struct value *value = &metrics->value[metric];

	if (!value->unavailable && value->number > limit * SLACK)
		drop(metrics, metric, metric);
	value->number = fmin(value->number, limit);
}

// Level 2 has the formula of one half of each parent.
static void split(struct metrics *metrics, const struct core_layout *core, enum metric parent,
		  double scale)
{
	enum metric first = metric_first_half(parent);
	bool second_given = core->ratios[first] == NOWHERE;
	struct value *given = &metrics->value[first + second_given];
	struct value *rest = &metrics->value[first + !second_given];
	double whole = metrics->value[parent].number;

	if (!given->unavailable)
		given->number = fmin(fmax(given->number * scale, 0), whole);
	*rest = given->unavailable ? *given : (struct value){ whole - given->number };
}

// Returns the factor that makes level 1 add up to 1, or 0 if it has no meaning.
static double check_level_one(struct metrics *metrics, const struct core_pmu *pmu)
{
	// These threads are each allowed half the slots, and one may use what the other leaves.
	bool halved =
		(pmu->design->bit & HSW_TO_SKL) && (pmu->core->features & PMUSCOPE_FEATURE_SMT);
	double limit = halved ? 2 : 1, sum = 0, largest = 0;

	for (enum metric metric = METRIC_RETIRING; metric <= METRIC_SMT_CONTENTION; metric++) {
		struct value *value = &metrics->value[metric];

		if (value->unavailable && metric != METRIC_SMT_CONTENTION) {
			blank(metrics, METRIC_RETIRING, METRIC_CORE_BOUND, value->unavailable);
			return 0;
		}
		value->number = fmax(value->number, 0);
		sum += value->number;
		largest = fmax(largest, value->number);
	}
	// Shares from different sets need not add up exactly.
	if (largest <= limit * SLACK && sum <= limit * 1.5 && sum >= 0.5)
		return 1 / sum;
	drop(metrics, METRIC_RETIRING, METRIC_CORE_BOUND);
	return 0;
}

static void settle_top_down(struct metrics *metrics, const struct core_layout *core)
{
	double scale = check_level_one(metrics, core->schedule.pmu);

	for (enum metric metric = METRIC_RETIRING; metric <= METRIC_SMT_CONTENTION; metric++)
		metrics->value[metric].number *= scale;
	for (enum metric metric = METRIC_RETIRING; metric <= METRIC_BACKEND; metric++)
		split(metrics, core, metric, scale);
}

// Cycles for each TSC tick of active time.
static struct value cycles_a_tick(const struct reading *reading)
{
	const struct interval *interval = reading->interval;
	const struct interval_core *sums = &interval->cores[reading->metrics->core];
	struct count cycles;

	if (interval->plan->timer)
		return unavailable(interval->plan->layout->cpu.limited);
	if (!sums->active)
		return unavailable("nothing ran");
	if (sums->aperf)
		return (struct value){ (double)sums->aperf / (double)sums->active };
	cycles = interval_demand(interval, reading->metrics->core, reading->core->cycles);
	if (cycles.total.unavailable ||
	    reading->core->privilege != (PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL))
		return unavailable("cycles were not counted throughout");
	return (struct value){ cycles.total.number / (double)sums->active };
}

// Returns how many CPUs' worth of work was done, as well as that can be told.
static double measure_time(const struct reading *reading, size_t first, size_t last)
{
	const struct layout *layout = reading->interval->plan->layout;
	struct value *value = reading->metrics->value, speed = cycles_a_tick(reading);
	double busy = 0, cpus = 0;

	for (size_t core = first; core <= last; core++) {
		busy += reading->interval->cores[core].busy;
		cpus += reading->interval->cores[core].cpus;
	}
	value[METRIC_LOAD].number = cpus ? busy / cpus : 0;
	value[METRIC_CPUS_BUSY].number = busy;
	value[METRIC_FREQUENCY] = speed;
	value[METRIC_FREQUENCY].number *= layout->hardware.tsc_khz * 1e3;
	if (layout->per_process || reading->interval->plan->timer ||
	    (reading->core->schedule.pmu->core->features & PMUSCOPE_FEATURE_APERF))
		return busy;
	blank(reading->metrics, METRIC_LOAD, METRIC_FREQUENCY,
	      "this CPU does not tell when it is halted (no APERF)");
	return speed.unavailable ? busy : busy * speed.number;
}

// Describes the kind `core`, but with the load of the kinds from `first` to `last`.
static void compute(const struct interval *interval, size_t core, size_t first, size_t last,
		    struct metrics *metrics)
{
	const struct reading reading = { interval, &interval->plan->layout->cores[core], metrics };
	double busy;

	*metrics = (struct metrics){ .core = core, .coverage = NAN, .dropped = interval->dropped };
	busy = measure_time(&reading, first, last);
	evaluate_all(&reading);
	check_limit(metrics, METRIC_BRANCH_MISS_RATE, 1);
	check_limit(metrics, METRIC_BRANCH_MPKI, 1000);
	check_limit(metrics, METRIC_CACHE_MISS_RATE, 1);
	check_limit(metrics, METRIC_LLC_MISS_RATE, 1);
	settle_top_down(metrics, reading.core);
	if (interval->dropped) {
		for (enum metric metric = 0; metric < METRICS; metric++)
			metrics->value[metric] = unavailable(RAN_BACKWARDS);
	}
	metrics->verdict = verdict_find(metrics, reading.core->schedule.pmu->design,
					!interval->dropped && busy < IDLE_BELOW);
}

void metrics_compute_core(const struct interval *interval, size_t core, struct metrics *metrics)
{
	compute(interval, core, core, core, metrics);
}

void metrics_compute(const struct interval *interval, struct metrics *metrics)
{
	const struct interval_core *cores = interval->cores;
	size_t count = interval->plan->core_count, busiest = 0;

	for (size_t core = 1; core < count; core++) {
		if (cores[core].active > cores[busiest].active || !cores[busiest].cpus)
			busiest = core;
	}
	compute(interval, busiest, 0, count - 1, metrics);
}
