// SPDX-License-Identifier: GPL-2.0-only
// What the cores share: last-level cache traffic, memory bandwidth and power, by socket and CCX.
#include "tui/figures.h"
#include "tui/screen.h"

#define DETAIL_LINES 9

static bool is_derived(const struct reading *reading)
{
	return !reading_has(reading, METRIC_MEMORY_BANDWIDTH) &&
	       reading_has(reading, METRIC_MEMORY_BANDWIDTH_DERIVED);
}

static enum metric bandwidth_of(const struct reading *reading)
{
	return is_derived(reading) ? METRIC_MEMORY_BANDWIDTH_DERIVED : METRIC_MEMORY_BANDWIDTH;
}

static struct cell bandwidth_cell(const void *row, int unused)
{
	struct cell cell = reading_full_cell(row, bandwidth_of(row));
	char *plain = cell.text;

	cell.text = format_string("%s%s", is_derived(row) ? "~" : "", plain);
	free(plain);
	return cell;
}

// clang-format off
static const struct column columns[] = {
	{ "DOMAIN", 9, 12, .left = true, .cell = reading_name_cell },
	{ "LLC-ACCESS", 11, 13, .rank = 1, .which = METRIC_LLC_ACCESSES, .cell = reading_full_cell },
	{ "LLC-MISS", 8, 10, .rank = 2, .which = METRIC_LLC_MISS_RATE, .cell = reading_full_cell },
	{ "MEMORY", 12, 14, .cell = bandwidth_cell },
	{ "PACKAGE", 9, 11, .which = METRIC_PACKAGE_POWER, .cell = reading_full_cell },
	{ "CORES", 9, 11, .rank = 3, .which = METRIC_CORES_POWER, .cell = reading_full_cell },
	{ "DRAM", 9, 11, .rank = 4, .which = METRIC_DRAM_POWER, .cell = reading_full_cell },
	{ 0 },
};
// clang-format on

void uncore_build(struct pane *pane, const struct frame *frame)
{
	pane_begin(pane, columns);
	for (size_t i = 0; i < frame->domains.count; i++)
		pane_add(pane, (struct pane_row){ &frame->domains.at[i], i });
}

static void build(struct tui *tui, struct pane *pane)
{
	uncore_build(pane, &tui->view->frame);
	if (tui->view->no_uncore)
		pane->empty = tui->view->no_uncore;
	else if (tui->view->frame.totals.count)
		pane->empty =
			"Unavailable: no uncore or energy counter was offered to this capture.";
	else
		pane->empty = cpus_absence(tui->view);
}

void uncore_explain(struct area *area, const struct reading *reading)
{
	const enum metric shown[] = { METRIC_LLC_ACCESSES,   METRIC_LLC_MISS_RATE,
				      bandwidth_of(reading), METRIC_PACKAGE_POWER,
				      METRIC_CORES_POWER,    METRIC_DRAM_POWER };

	if (is_derived(reading))
		area_wrap(area, 2, STYLE_WARNING,
			  "~ derived from requests: the memory controllers are out of reach");
	reading_explain_gaps(area, reading, shown, ARRAY_SIZE(shown));
}

static void draw_detail(const struct reading *reading, struct area *area)
{
	paint_heading(area_line(area), reading->name, "history");
	reading_paint_trend(area_line(area), "cache accesses", reading, METRIC_LLC_ACCESSES);
	reading_paint_trend(area_line(area), "memory bandwidth", reading, bandwidth_of(reading));
	reading_paint_trend(area_line(area), "package power", reading, METRIC_PACKAGE_POWER);
	uncore_explain(area, reading);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	pane_draw_above(pane, area, DETAIL_LINES);
	if (pane_selection(pane))
		draw_detail(pane_selection(pane), area);
}

const struct screen uncore_screen = { "Uncore", 'u', .build = build, .draw = draw };
