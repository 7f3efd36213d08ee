// SPDX-License-Identifier: GPL-2.0-only
// Names come from metric_info. What cannot be measured has no series, rather than a 0.
#include "export/prometheus.h"

#include <math.h>
#include <pmuscope/netlink.h>

#include "base/text.h"

// CPUs, sockets and CCXs have families of their own, so that no sum counts anything twice.
enum level {
	OF_CPU,
	OF_SOCKET,
	OF_CCX,
	LEVEL_COUNT,
};

static const char *const level_names[LEVEL_COUNT] = { "cpu", "socket", "ccx" };

// Metrics that are the labelled parts of one family.
static const struct {
	enum metric first, last;
	const char *name, *help;
} groups[] = {
	{ METRIC_RETIRING, METRIC_SMT_CONTENTION, "topdown_ratio",
	  "Share of the pipeline's slots that went to each cause" },
	{ METRIC_HEAVY_OPERATIONS, METRIC_CORE_BOUND, "topdown_detail_ratio",
	  "The same shares, with each cause split in two" },
	{ METRIC_RETIRING_ESTIMATE, METRIC_BACKEND_ESTIMATE, "topdown_estimate_ratio",
	  "Overlapping indicators, on cores that count no slots" },
};

// Its heading is printed with its first series.
struct family {
	FILE *out;
	const struct counts *counts;
	enum level level;
	const char *name, *type, *help;
	bool started;
};

static void print_value(FILE *out, const char *text)
{
	char *safe = text_safe_utf8(text);

	fputc('"', out);
	for (const char *at = safe; *at; at++)
		fprintf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	fputc('"', out);
	free(safe);
}

static const counts_rows *rows_of(const struct family *family)
{
	return family->level == OF_CPU ? &family->counts->cpus : &family->counts->uncore;
}

static bool belongs(const struct family *family, const struct counts_row *row)
{
	return !row->domain || row->domain->is_ccx == (family->level == OF_CCX);
}

static void print_series(struct family *family, const struct counts_row *row, const char *label,
			 const char *text, double number)
{
	const struct plan *plan = family->counts->plan;
	const char *level = level_names[family->level];
	FILE *out = family->out;

	if (!isfinite(number) || !belongs(family, row))
		return;
	if (!family->started)
		fprintf(out, "# HELP pmuscope_%s_%s %s.\n# TYPE pmuscope_%s_%s %s\n", level,
			family->name, family->help, level, family->name, family->type);
	family->started = true;
	fprintf(out, "pmuscope_%s_%s{%s=\"%ld\"", level, family->name, level,
		row->domain ? row->domain->id : row->cpu);
	for (size_t core = 0; plan->core_count > 1 && core < plan->core_count; core++) {
		if (cpuset_has(plan_core_cpus(plan, core), row->cpu))
			fprintf(out, ",core_type=\"%s\"", cpu_kind_letter(plan->cores[core].kind));
	}
	if (label) {
		fprintf(out, ",%s=", label);
		print_value(out, text);
	}
	fprintf(out, "} %.*g\n", strcmp(family->type, "counter") ? 6 : 17, number);
}

static void print_metric(struct family *family, enum metric metric, const char *label)
{
	vec_for_each(row, rows_of(family)) {
		const struct value *value = &row->metrics.value[metric];

		if (!value->unavailable &&
		    (row->domain ? domain_has(row->domain, metric) : metric < METRIC_FIRST_UNCORE))
			print_series(family, row, label, metric_info[metric].key, value->number);
	}
}

static void print_metrics(FILE *out, const struct counts *counts, enum level level)
{
	static const char *const suffixes[] = { [UNIT_NUMBER] = "",
						[UNIT_SHARE] = "_ratio",
						[UNIT_HERTZ] = "_hertz",
						[UNIT_PER_SECOND] = "_per_second",
						[UNIT_BYTES_PER_SECOND] = "_bytes_per_second",
						[UNIT_WATTS] = "_watts" };

	for (enum metric metric = 0; metric < METRICS; metric++) {
		const struct metric_info *info = &metric_info[metric];
		char name[64];

		// For one CPU, "CPUs busy" is its load again.
		if (metric == METRIC_CPUS_BUSY ||
		    (metric >= groups[0].first && metric <= groups[ARRAY_SIZE(groups) - 1].last))
			continue;
		snprintf(name, sizeof(name), "%s%s", info->key, suffixes[info->unit]);
		print_metric(&(struct family){ out, counts, level, name, "gauge", info->help },
			     metric, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		struct family family = {
			out, counts, level, groups[i].name, "gauge", groups[i].help
		};

		for (enum metric metric = groups[i].first; metric <= groups[i].last; metric++)
			print_metric(&family, metric, "cause");
	}
}

static void print_verdicts(FILE *out, const struct counts *counts)
{
	struct family verdicts = {
		out,	      counts,  OF_CPU,
		"bottleneck", "gauge", "1 for the cause that limits the CPU, and 0 for the others"
	};
	struct family coverage = { out,	    counts,
				   OF_CPU,  "coverage_ratio",
				   "gauge", "The least share of active time behind any figure" };

	vec_for_each(row, &counts->cpus) {
		enum bottleneck found = row->metrics.verdict.bottleneck;

		for (enum bottleneck cause = BOTTLENECK_IDLE; found && cause <= BOTTLENECK_BACKEND;
		     cause++)
			print_series(&verdicts, row, "cause", bottleneck_key(cause),
				     cause == found);
	}
	vec_for_each(row, &counts->cpus)
		print_series(&coverage, row, NULL, NULL, row->metrics.coverage);
}

// One series twice would make node_exporter refuse them all.
static bool is_repeat(const name_list *labels, size_t event)
{
	char *label = text_safe_utf8(labels->at[event]);
	bool repeat = false;

	for (size_t i = 0; i < event && !repeat; i++) {
		char *earlier = text_safe_utf8(labels->at[i]);

		repeat = !strcmp(label, earlier);
		free(earlier);
	}
	free(label);
	return repeat;
}

static void print_events(FILE *out, struct prometheus *state, const struct counts *counts,
			 enum level level)
{
	struct family family = { out,	    counts,
				 level,	    "events_total",
				 "counter", "Events counted, scaled up where they took turns" };
	const name_list *labels = &counts->labels;
	event_totals *totals = level == OF_CPU ? &state->cpu_totals : &state->socket_totals;

	for (size_t event = 0; event < labels->count; event++) {
		if (is_repeat(labels, event))
			continue;
		vec_for_each(row, rows_of(&family)) {
			const struct count *count = &row->counts[event];
			size_t place = row->domain ? row - counts->uncore.at : row->cpu;
			struct event_total *total =
				vec_grow_to(totals, place * labels->count + event);

			// A counter that has begun stays, though its event may miss a turn.
			if (!count->total.unavailable && count->uncore == (level != OF_CPU))
				*total = (struct event_total){ total->sum + count->total.number,
							       true };
			if (total->begun)
				print_series(&family, row, "event", labels->at[event], total->sum);
		}
	}
}

void prometheus_print(FILE *out, struct prometheus *state, const struct counts *counts)
{
	fputs(PROMETHEUS_START "The release, the CPU and what is counted.\n"
			       "# TYPE pmuscope_info gauge\n"
			       "pmuscope_info{release=\"" PMUSCOPE_RELEASE "\",machine=",
	      out);
	print_value(out, counts->machine);
	fputs(",scope=", out);
	print_value(out, counts->scope);
	fprintf(out,
		"} 1\n# HELP pmuscope_interval_seconds The time that the gauges cover.\n"
		"# TYPE pmuscope_interval_seconds gauge\npmuscope_interval_seconds %g\n",
		counts->seconds);
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		print_metrics(out, counts, level);
	print_verdicts(out, counts);
	print_events(out, state, counts, OF_CPU);
	print_events(out, state, counts, OF_SOCKET);
}

void prometheus_free(struct prometheus *state)
{
	vec_free(&state->cpu_totals);
	vec_free(&state->socket_totals);
}
