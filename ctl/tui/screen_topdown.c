// SPDX-License-Identifier: GPL-2.0-only
// Top-down level 2 for each CPU, and everything that is known of the selected one.
#include "tui/figures.h"
#include "tui/screen.h"

#define DETAIL_LINES 12

#define SHARE_COLUMN(title, rank_, metric)                                                   \
	{                                                                                    \
		title, 7, 10, .rank = (rank_), .which = (metric), .cell = reading_brief_cell \
	}

static const struct column columns[] = {
	{ "CPU", 4, .cell = reading_name_cell },
	{ "LOAD", 4, 5, .which = METRIC_LOAD, .cell = reading_brief_cell },
	SHARE_COLUMN("LIGHT", 2, METRIC_LIGHT_OPERATIONS),
	SHARE_COLUMN("HEAVY", 3, METRIC_HEAVY_OPERATIONS),
	SHARE_COLUMN("MISPRED", 0, METRIC_MISPREDICTS),
	SHARE_COLUMN("CLEARS", 3, METRIC_MACHINE_CLEARS),
	SHARE_COLUMN("FE-LAT", 1, METRIC_FETCH_LATENCY),
	SHARE_COLUMN("FE-BW", 2, METRIC_FETCH_BANDWIDTH),
	SHARE_COLUMN("MEMORY", 0, METRIC_MEMORY_BOUND),
	SHARE_COLUMN("CORE", 0, METRIC_CORE_BOUND),
	{ "BOTTLENECK", 23, .rank = 4, .left = true, .cell = reading_verdict_cell },
	{ 0 },
};

static const struct {
	const char *label;
	enum metric metric;
} trends[] = {
	{ "load", METRIC_LOAD },
	{ "IPC", METRIC_IPC },
	{ "branch misses", METRIC_BRANCH_MISS_RATE },
	{ "cache misses", METRIC_CACHE_MISS_RATE },
};

static void build(struct tui *tui, struct pane *pane)
{
	pane_begin(pane, columns);
	cpus_add_rows(pane, &tui->view->frame);
	pane->empty = cpus_absence(tui->view);
}

static void draw_part(struct pen pen, const struct reading *reading,
		      const struct topdown_part *part)
{
	bool estimate = !reading_has(reading, part->share) && reading_has(reading, part->estimate);
	char label[32];

	snprintf(label, sizeof(label), "%s%s", estimate ? "~" : "", part->name);
	reading_paint_figure(&pen, label, part->style, reading,
			     estimate ? part->estimate : part->share);
	if (estimate)
		pen_print(&pen, STYLE_WARNING, "an estimate, which overlaps the others");
	for (int i = 0; i < 2 && !estimate; i++) {
		struct cell cell = reading_brief_cell(reading, part->halves[i]);
		struct pen half = pen_take(&pen, 25);

		pen_print(&half, cell.style, "%6s", cell.text);
		pen_print(&half, STYLE_PLAIN, " %s", metric_info[part->halves[i]].label);
		free(cell.text);
	}
	if (!estimate && reading_has(reading, part->share))
		paint_share(&pen, part->style, reading->metrics.value[part->share].number);
}

static void draw_detail(const struct reading *reading, struct area *area)
{
	enum metric shown[3 * TOPDOWN_PARTS + ARRAY_SIZE(trends) + 1] = { METRIC_FREQUENCY };
	size_t count = 1;
	char title[48];

	snprintf(title, sizeof(title), reading->cpu < 0 ? "All %s%sCPUs" : "CPU %s%s",
		 reading->cpu < 0 ? reading->core_type : reading->name,
		 reading->cpu < 0 && *reading->core_type ? "-core " : "");
	paint_heading(area_line(area), title, "top-down and history");
	for (const struct topdown_part *part = topdown_parts; part < topdown_parts + TOPDOWN_PARTS;
	     part++) {
		draw_part(area_line(area), reading, part);
		shown[count++] = part->share;
		shown[count++] = part->halves[0];
		shown[count++] = part->halves[1];
	}
	for (size_t i = 0; i < ARRAY_SIZE(trends); i++) {
		reading_paint_trend(area_line(area), trends[i].label, reading, trends[i].metric);
		shown[count++] = trends[i].metric;
	}
	reading_explain_gaps(area, reading, shown, count);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	pane_draw_above(pane, area, DETAIL_LINES);
	if (pane_selection(pane))
		draw_detail(pane_selection(pane), area);
}

const struct screen topdown_screen = { "Top-down", 'd', .build = build, .draw = draw,
				       .enter = cpus_enter };
