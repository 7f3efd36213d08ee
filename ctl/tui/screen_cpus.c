// SPDX-License-Identifier: GPL-2.0-only
// The first screen: a row for each CPU, and the hottest functions of the selected one.
#include <sys/param.h>

#include "tui/figures.h"
#include "tui/screen.h"

#define BAR_COLUMN 4
#define MAP_GROUP 8 // CPUs between two gaps
#define MAP_LABEL 6
#define WRAP_LOSS 8    // columns of a line, to its margin and to a word that does not fit
#define DETAIL_LINES 9 // the legend, the advice, a heading and a short table

// clang-format off
static const struct column columns[] = {
	{ "CPU", 4, .cell = reading_name_cell },
	{ "LOAD", 4, 5, .which = METRIC_LOAD, .cell = reading_brief_cell },
	{ "GHz", 4, 5, .rank = 4, .which = METRIC_FREQUENCY, .cell = reading_brief_cell },
	{ "IPC", 4, 5, .which = METRIC_IPC, .cell = reading_brief_cell },
	{ "TOP-DOWN", 16, 40, .rank = 1, .left = true, .paint = reading_paint_topdown },
	{ "BR-MISS", 7, 8, .rank = 2, .which = METRIC_BRANCH_MISS_RATE, .cell = reading_brief_cell },
	{ "CACHE-MISS", 10, 11, .rank = 3, .which = METRIC_CACHE_MISS_RATE, .cell = reading_brief_cell },
	{ "BOTTLENECK", 23, .left = true, .cell = reading_verdict_cell },
	{ "HISTORY", 16, HISTORY_LENGTH, .rank = 5, .left = true, .which = METRIC_LOAD,
	  .paint = reading_paint_history },
	{ 0 },
};
// clang-format on

static bool is_hybrid(const struct frame *frame)
{
	return frame->cpus.count && *frame->cpus.at[0].core_type;
}

void cpus_add_rows(struct pane *pane, const struct frame *frame)
{
	pane->columns[0].width += is_hybrid(frame);
	for (size_t i = 0; i < frame->totals.count; i++)
		pane_add(pane, (struct pane_row){ &frame->totals.at[i], ~i, .pinned = true });
	vec_for_each(reading, &frame->cpus)
		pane_add(pane, (struct pane_row){ reading, reading->cpu });
}

void cpus_build(struct pane *pane, const struct frame *frame)
{
	pane_begin(pane, columns);
	// The core type takes its place from the bar, so that all still fits 80 columns.
	pane->columns[BAR_COLUMN].width -= is_hybrid(frame);
	cpus_add_rows(pane, frame);
}

const char *cpus_absence(const struct view *view)
{
	return view->no_counters ? view->no_counters : "Counting the first interval...";
}

static void build(struct tui *tui, struct pane *pane)
{
	cpus_build(pane, &tui->view->frame);
	pane->empty = cpus_absence(tui->view);
}

// Every CPU at a glance, for when the table has to scroll.
static void draw_map(const reading_list *cpus, struct area *area)
{
	int groups = (area->canvas->width - MAP_LABEL) / (MAP_GROUP + 1);
	size_t in_line = (size_t)(groups - groups % 2) * MAP_GROUP;
	struct pen pen = { 0 };

	if ((int)howmany(cpus->count, in_line) > area_height(area) / 4)
		return;
	for (size_t i = 0; i < cpus->count; i++) {
		if (i % in_line == 0) {
			pen = area_line(area);
			pen_print(&pen, STYLE_FAINT, "%*s", MAP_LABEL - 1, cpus->at[i].name);
		}
		pen_take(&pen, i % MAP_GROUP == 0);
		reading_paint_glance(&pen, &cpus->at[i]);
	}
}

static struct place place_of(const struct reading *reading)
{
	int cpu = reading && reading->cpu >= 0 ? reading->cpu : LIVE_ANY;

	return (struct place){ &threads_screen, { cpu, LIVE_ANY } };
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	int below = MIN(MAX(DETAIL_LINES, area_height(area) / 3), area_height(area) / 2);
	const struct reading *selected = pane_selection(pane);
	struct place place = place_of(selected);

	if ((int)pane->rows.count >= area_height(area) - below)
		draw_map(&tui->view->frame.cpus, area);
	pane_draw_above(pane, area, below);
	if (selected) {
		const char *detail = selected->metrics.verdict.detail;
		int lines = area_height(area) > DETAIL_LINES - 1 ? 2 : 1;
		struct area advice;

		// Two causes, or a wait and its cause, may need a third.
		lines += lines > 1 && (int)strlen(detail) > 2 * (area->canvas->width - WRAP_LOSS);
		reading_paint_legend(area_line(area), selected);
		advice = area_take(area, lines);
		area_wrap(&advice, lines, STYLE_PLAIN, detail);
	}
	functions_draw(tui, &place, area);
}

void cpus_enter(struct tui *tui, const void *row)
{
	tui_descend(tui, place_of(row));
}

const struct screen cpus_screen = { "CPUs", 'c', .build = build, .draw = draw,
				    .enter = cpus_enter };
