// SPDX-License-Identifier: GPL-2.0-only
// Counts, metrics and the bottleneck as text for people.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/counts.h"

enum {
	FIGURE_WIDTH = 18,
	LINE_WIDTH = 78,
	BAR_WIDTH = 30,
};

// What is printed in every interval goes through these two, at a tenth of the cost of fprintf().
#define put(out, ...) put_all(out, (const char *const[]){ __VA_ARGS__, NULL })

static void put_all(FILE *out, const char *const *texts)
{
	for (; *texts; texts++)
		fputs_unlocked(*texts, out);
}

static void put_right(FILE *out, const char *text, int columns)
{
	text_pad(out, columns - (int)strlen(text));
	put(out, text);
}

static struct count_text format_count(const struct count *count)
{
	struct count_text text = { "unavailable" };

	if (count->total.unavailable)
		return text;
	if (!*count->unit)
		return text_count(count->coverage == 1 ? count->exact
						       : (uint64_t)llround(count->total.number));
	snprintf(text.text, sizeof(text.text), "%.3f %s", count->total.number, count->unit);
	return text;
}

static void print_count(FILE *out, const char *label, const struct count *count)
{
	put_right(out, format_count(count).text, FIGURE_WIDTH);
	text_pad(out, 2);
	text_print(out, label, 0);
	if (count->total.unavailable)
		fprintf(out, ": %s", count->total.unavailable);
	else if (count->coverage < 1)
		fprintf(out, "%*s  (scaled up from %.0f%% of the time)",
			MAX(20 - text_width(label), 0), "", fmin(100 * count->coverage, 99));
	if (count->only && !count->total.unavailable)
		fprintf(out, "  (%s only)", count->only);
	putc_unlocked('\n', out);
}

static void print_metric(FILE *out, const struct metrics *metrics, enum metric metric)
{
	const struct value *value = &metrics->value[metric];
	char text[32];

	put_right(out,
		  value->unavailable ? "unavailable" : metric_format(metric, value->number, text),
		  FIGURE_WIDTH);
	put(out, "  ", metric_info[metric].label);
	if (value->unavailable)
		put(out, ": ", value->unavailable);
	putc_unlocked('\n', out);
}

// What was not asked for is shown if it follows from the events, but is not missed.
static void print_metrics(FILE *out, const struct metrics *metrics, enum metric first,
			  enum metric last, bool asked)
{
	for (enum metric metric = first; metric <= last; metric++) {
		if (asked || !metrics->value[metric].unavailable)
			print_metric(out, metrics, metric);
	}
}

static void print_share(FILE *out, const struct metrics *metrics, enum metric metric)
{
	double share = metrics->value[metric].number;
	int bar = (int)lround(share * BAR_WIDTH);
	char text[32];

	fprintf(out, "%*s  %-*s", FIGURE_WIDTH, metric_format(metric, share, text), bar ? 28 : 0,
		metric_info[metric].label);
	while (bar--)
		putc_unlocked('#', out);
	putc_unlocked('\n', out);
}

static void print_halves(FILE *out, const struct metrics *metrics, enum metric parent)
{
	enum metric first = metric_first_half(parent);
	const struct value *halves = &metrics->value[first];

	if (halves->unavailable)
		fprintf(out, "%*s    its parts are unavailable: %s\n", FIGURE_WIDTH, "",
			halves->unavailable);
	else
		fprintf(out, "%*s    %.1f%% %s, %.1f%% %s\n", FIGURE_WIDTH, "",
			100 * halves[0].number, metric_info[first].label, 100 * halves[1].number,
			metric_info[first + 1].label);
}

static void print_top_down(FILE *out, const struct metrics *metrics)
{
	if (metrics->verdict.estimated) {
		fputs("\nSigns of where cycles go. They overlap, so they do not add up:\n", out);
		print_metrics(out, metrics, METRIC_RETIRING_ESTIMATE, METRIC_BACKEND_ESTIMATE,
			      true);
	}
	if (metrics->value[METRIC_RETIRING].unavailable)
		return;
	fputs("\nWhere the pipeline's slots went:\n", out);
	for (enum metric metric = METRIC_RETIRING; metric <= METRIC_BACKEND; metric++) {
		print_share(out, metrics, metric);
		print_halves(out, metrics, metric);
	}
	if (!metrics->value[METRIC_SMT_CONTENTION].unavailable)
		print_share(out, metrics, METRIC_SMT_CONTENTION);
}

static void print_wrapped(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strlen(text);

		if (length > LINE_WIDTH)
			length = (const char *)memrchr(text, ' ', LINE_WIDTH + 1) - text;
		fprintf(out, "  %.*s\n", (int)length, text);
		text += length + (text[length] == ' ');
	}
}

static void print_cause(FILE *out, enum bottleneck bottleneck, const char *words, bool estimated)
{
	put(out, words);
	if (bottleneck >= BOTTLENECK_RETIRING)
		put(out, " (", metric_info[bottleneck_metric(bottleneck)].label,
		    estimated ? ", estimated)" : ")");
}

static void print_verdict(FILE *out, const struct verdict *verdict)
{
	put(out, "Bottleneck: ");
	print_cause(out, verdict->waits ? BOTTLENECK_IDLE : verdict->bottleneck, verdict->words,
		    verdict->estimated);
	if (verdict->second.bottleneck && !verdict->waits) {
		put(out, ",\n       and: ");
		print_cause(out, verdict->second.bottleneck, verdict->second.words,
			    verdict->estimated);
	}
	putc_unlocked('\n', out);
	print_wrapped(out, verdict->detail);
}

static void print_row(FILE *out, const struct counts *counts, const struct counts_row *row)
{
	const struct metrics *metrics = &row->metrics;
	bool asked = counts->request->metrics;

	if (asked && metrics->verdict.waits) {
		print_verdict(out, &metrics->verdict);
		putc_unlocked('\n', out);
	}
	for (size_t i = 0; i < counts->labels.count; i++)
		print_count(out, counts->labels.at[i], &row->counts[i]);
	putc_unlocked('\n', out);
	// Kinds of core share no ratios, so a hybrid machine's total has none.
	if (row == &counts->total && counts->kinds.count) {
		print_metrics(out, metrics, METRIC_CPUS_BUSY, METRIC_CPUS_BUSY, asked);
		return;
	}
	print_metrics(out, metrics, METRIC_CPUS_BUSY, METRIC_CACHE_MPKI, asked);
	if (!asked)
		return;
	print_top_down(out, metrics);
	if (metrics->verdict.waits)
		return;
	putc_unlocked('\n', out);
	print_verdict(out, &metrics->verdict);
}

static void print_cpu(FILE *out, const struct counts *counts, const struct counts_row *row,
		      const struct count_text *cells, const int *widths)
{
	const struct verdict *verdict = &row->metrics.verdict;

	put_right(out, row->name, 4);
	for (size_t i = 0; i < counts->labels.count; i++) {
		const struct count *count = &row->counts[i];

		put_right(out, cells[i].text, 1 + widths[i]);
		putc_unlocked(count->coverage < 1 && !count->total.unavailable ? '~' : ' ', out);
	}
	if (counts->request->metrics)
		put(out, " ", verdict_in_brief(verdict), verdict->estimated ? " (estimated)" : "");
	putc_unlocked('\n', out);
}

static void print_cpus(FILE *out, const struct counts *counts)
{
	size_t columns = counts->labels.count;
	struct count_text *cells = reallocate(NULL, counts->cpus.count * columns, sizeof(*cells));
	int widths[REQUEST_MAX_EVENTS];

	put(out, "\nEach CPU (~ is scaled up from part of the time):\n CPU");
	for (size_t i = 0; i < columns; i++) {
		int label = text_width(counts->labels.at[i]);

		widths[i] = label;
		for (size_t row = 0; row < counts->cpus.count; row++) {
			struct count_text *cell = &cells[row * columns + i];

			*cell = format_count(&counts->cpus.at[row].counts[i]);
			widths[i] = MAX(widths[i], (int)strlen(cell->text));
		}
		text_pad(out, 1 + widths[i] - label);
		text_print(out, counts->labels.at[i], 0);
		putc_unlocked(' ', out);
	}
	fputs(counts->request->metrics ? " bottleneck\n" : "\n", out);
	for (size_t row = 0; row < counts->cpus.count; row++)
		print_cpu(out, counts, &counts->cpus.at[row], cells + row * columns, widths);
	free(cells);
}

static void print_domain(FILE *out, const struct counts_row *row, bool asked)
{
	bool derived = !row->metrics.value[METRIC_MEMORY_BANDWIDTH_DERIVED].unavailable;

	fprintf(out, "\nEverything on %s:\n", row->name);
	for (enum metric metric = METRIC_FIRST_UNCORE; metric < METRICS; metric++) {
		bool expected = metric == METRIC_LLC_MISSES || metric == METRIC_PACKAGE_POWER ||
				(metric == METRIC_MEMORY_BANDWIDTH && !derived);

		if (domain_has(row->domain, metric))
			print_metrics(out, &row->metrics, metric, metric, asked && expected);
	}
}

void counts_print(FILE *out, const struct counts *counts)
{
	putc_unlocked('\n', out);
	text_print(out, counts->scope, 0);
	put(out, " on ", counts->machine, ", ");
	if (counts->time > counts->seconds)
		put(out, "from ", text_decimal(counts->time - counts->seconds, 3).text, " to ");
	put(out, text_decimal(counts->time, 3).text, " s:\n\n");
	print_row(out, counts, &counts->total);
	vec_for_each(row, &counts->kinds) {
		fprintf(out, "\n%s:\n\n", row->name);
		print_row(out, counts, row);
	}
	if (counts->cpus.count)
		print_cpus(out, counts);
	vec_for_each(row, &counts->uncore)
		print_domain(out, row, counts->request->uncore);
}
