// SPDX-License-Identifier: GPL-2.0-only
// Adds CPUs' snapshots up into the rows that `stat` prints.
#include "analysis/counts.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static struct counts_row *add_row(counts_rows *rows)
{
	struct counts_row *row;

	// fill_row() sets the rest, which is large.
	vec_reserve(rows, rows->count + 1);
	row = &rows->at[rows->count++];
	row->cpu = -1;
	row->domain = NULL;
	return row;
}

static void fill_row(struct counts_row *row, const struct counts *counts,
		     const struct interval *interval)
{
	for (size_t i = 0; i < counts->labels.count; i++) {
		struct count *count = &row->counts[i];

		*count = interval_count(interval, i);
		if (count->uncore && row != &counts->total && !row->domain)
			count->total.unavailable = "the cores share it";
	}
	if (row->cpu < 0 || !counts->bare_cpus)
		metrics_compute(interval, &row->metrics);
}

// Starts the interval again, with only the CPUs of a set, or with all for NULL.
static void gather(struct interval *interval, const snapshot_list *cpus, const struct cpuset *only)
{
	interval_init(interval, interval->plan, interval->from_ns, interval->to_ns);
	vec_for_each(cpu, cpus) {
		if (!only || cpuset_has(only, cpu->cpu))
			interval_add(interval, cpu->cpu, &cpu->before, &cpu->after);
	}
}

static void measure_kinds(struct counts *counts, struct interval *interval,
			  const snapshot_list *cpus)
{
	const struct plan *plan = counts->plan;

	for (size_t core = 0; plan->core_count > 1 && core < plan->core_count; core++) {
		struct counts_row *row;

		gather(interval, cpus, plan_core_cpus(plan, core));
		if (!interval->cores[core].cpus)
			continue;
		row = add_row(&counts->kinds);
		snprintf(row->name, sizeof(row->name), "%s-cores (%s)",
			 cpu_kind_letter(plan->cores[core].kind), plan_core_name(plan, core));
		fill_row(row, counts, interval);
	}
}

static void measure_cpus(struct counts *counts, struct interval *interval,
			 const snapshot_list *cpus)
{
	vec_for_each(cpu, cpus) {
		struct counts_row *row;

		// One that has never published has been offline throughout.
		if (!cpu->after.time_ns)
			continue;
		row = add_row(&counts->cpus);
		row->cpu = cpu->cpu;
		stpcpy(row->name, text_decimal(cpu->cpu, 0).text);
		interval_init(interval, interval->plan, interval->from_ns, interval->to_ns);
		interval_add(interval, cpu->cpu, &cpu->before, &cpu->after);
		fill_row(row, counts, interval);
	}
}

void counts_measure(struct counts *counts, const snapshot_list *cpus, uint64_t start_ns,
		    uint64_t from_ns, uint64_t to_ns)
{
	const struct value *busy = &counts->total.metrics.value[METRIC_CPUS_BUSY];
	struct interval interval;
	struct downtime downtime;

	counts->time = (double)(to_ns - start_ns) / NS_PER_SECOND;
	counts->seconds = (double)(to_ns - from_ns) / NS_PER_SECOND;
	counts->total.cpu = -1;
	counts->kinds.count = counts->cpus.count = counts->uncore.count = 0;
	interval_init(&interval, counts->plan, from_ns, to_ns);
	gather(&interval, cpus, NULL);
	fill_row(&counts->total, counts, &interval);
	downtime = downtime_between(&counts->downtime_before, counts->downtime_after,
				    to_ns - from_ns, busy->number);
	if (!busy->unavailable)
		verdict_allow_for_downtime(&counts->total.metrics.verdict, &downtime);
	measure_kinds(counts, &interval, cpus);
	if (counts->per_cpu)
		measure_cpus(counts, &interval, cpus);
	vec_for_each(domain, &counts->domains) {
		struct counts_row *row = add_row(&counts->uncore);

		row->domain = domain;
		snprintf(row->name, sizeof(row->name), "%s", domain->name);
		gather(&interval, cpus, &domain->cpus);
		fill_row(row, counts, &interval);
	}
}

void counts_free(struct counts *counts)
{
	event_list_free(&counts->labels);
	vec_free(&counts->domains);
	vec_free(&counts->kinds);
	vec_free(&counts->cpus);
	vec_free(&counts->uncore);
}
