// SPDX-License-Identifier: GPL-2.0-only
// Prints the screens' own tables, whole and without colour.
#include "tui/plain.h"

#include "base/text.h"
#include "report/branches.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define WIDTH 90 // too narrow for the history, which a log has anyway
#define EXTRA_LINES 32
#define FUNCTIONS 3
#define SITES 10

static bool has_uncore(const struct frame *frame)
{
	for (int metric = METRIC_FIRST_UNCORE; frame->domains.count && metric < METRICS; metric++) {
		if (reading_has(&frame->domains.at[0], metric))
			return true;
	}
	return false;
}

// One CPU stands for all that have no verdict.
static void explain_verdict(struct area *area, const struct frame *frame)
{
	vec_for_each(reading, &frame->cpus) {
		const struct verdict *verdict = &reading->metrics.verdict;

		if (verdict->bottleneck == BOTTLENECK_NONE && *verdict->detail &&
		    !reading->offline) {
			char *text = format_string("CPU %s has no verdict: %s", reading->name,
						   verdict->detail);

			area_wrap(area, 2, STYLE_FAINT, text);
			free(text);
			return;
		}
	}
}

static void print_tables(FILE *out, const struct view *view)
{
	static const enum metric shown[] = { METRIC_FREQUENCY, METRIC_IPC, METRIC_BRANCH_MISS_RATE,
					     METRIC_CACHE_MISS_RATE, METRIC_RETIRING };
	const struct frame *frame = &view->frame;
	struct canvas canvas = { 0 };
	struct pane pane = { .empty = cpus_absence(view) };
	struct area area = { &canvas, 0,
			     (int)(frame->totals.count + frame->cpus.count + frame->domains.count) +
				     EXTRA_LINES };

	canvas_reset(&canvas, WIDTH, area.end);
	border_title(area_line(&area), view);
	if (frame->totals.count && frame->totals.at->metrics.verdict.waits)
		area_wrap(&area, 4, STYLE_PLAIN, frame->totals.at->metrics.verdict.detail);
	cpus_build(&pane, frame);
	pane_draw(&pane, &area, false);
	if (frame->totals.count) {
		reading_paint_legend(area_line(&area), frame->totals.at);
		reading_explain_gaps(&area, frame->totals.at, shown, ARRAY_SIZE(shown));
		explain_verdict(&area, frame);
		border_health(area_line(&area), view);
	}
	if (has_uncore(frame)) {
		area_line(&area);
		uncore_build(&pane, frame);
		pane_draw(&pane, &area, false);
		uncore_explain(&area, frame->domains.at);
	}
	canvas_print(&canvas, area.y, out);
	canvas_free(&canvas);
	pane_free(&pane);
}

static void print_functions(FILE *out, struct live *live, int cpu, const char *name, size_t limit)
{
	live_rows rows = { 0 };

	live_functions(live, (struct live_scope){ cpu, LIVE_ANY }, limit, &rows);
	vec_for_each(row, &rows) {
		char *function = text_fit(row->name, 200), *object = text_safe(row->object);

		fprintf(out, " %4s %5.1f%% %8s  %s  (%s)\n", name, 100 * row->share,
			text_count(row->samples).text, function, object);
		free(function);
		free(object);
	}
	vec_free(&rows);
}

static void print_hot_spots(FILE *out, const struct view *view)
{
	fputs("  CPU  SHARE  SAMPLES  FUNCTION, by ", out);
	text_print(out, view->event, 0);
	fputc('\n', out);
	if (!view->frame.cpus.count)
		print_functions(out, view->live, LIVE_ANY, "all", SITES);
	vec_for_each(reading, &view->frame.cpus) {
		char name[16];

		snprintf(name, sizeof(name), "%d", reading->cpu);
		if (reading->metrics.verdict.bottleneck != BOTTLENECK_IDLE)
			print_functions(out, view->live, reading->cpu, name, FUNCTIONS);
	}
}

void plain_print(FILE *out, const struct view *view, bool branches)
{
	print_tables(out, view);
	fputc('\n', out);
	if (branches) {
		struct branch_table table = { 0 };

		live_branches(view->live, BRANCH_KINDS_GUESSED, &table);
		branches_print(out, &table, live_symbols(view->live), SITES, 0);
		branch_table_free(&table);
	} else {
		print_hot_spots(out, view);
	}
	fputc('\n', out);
}
