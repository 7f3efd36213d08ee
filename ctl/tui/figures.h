// SPDX-License-Identifier: GPL-2.0-only
// How readings look: figures, top-down bars, sparklines and the words beside them.
#pragma once

#include "tui/pane.h"
#include "tui/view.h"

#define TOPDOWN_PARTS 4

struct topdown_part {
	const char *name;
	char letter;
	enum style style;
	enum bottleneck bottleneck;
	enum metric share, estimate;
	enum metric halves[2];
};

extern const struct topdown_part topdown_parts[TOPDOWN_PARTS];

// Columns for rows that are a `struct reading`. `which` is a metric, where one is needed.
struct cell reading_name_cell(const void *row, int which);
struct cell reading_brief_cell(const void *row, int which); // with no unit but %
struct cell reading_full_cell(const void *row, int which);
struct cell reading_verdict_cell(const void *row, int which);
void reading_paint_topdown(struct pen *pen, const void *row, int which);
void reading_paint_history(struct pen *pen, const void *row, int which);

// One character: as high as the load, in the colour of the bottleneck.
void reading_paint_glance(struct pen *pen, const struct reading *reading);
// The key to the bar, with this reading's shares.
void reading_paint_legend(struct pen pen, const struct reading *reading);
// A label and a figure, in fixed widths; the trend adds its history.
void reading_paint_figure(struct pen *pen, const char *label, enum style style,
			  const struct reading *reading, enum metric metric);
void reading_paint_trend(struct pen pen, const char *label, const struct reading *reading,
			 enum metric metric);
// Says why any of these metrics is unavailable, giving each reason once.
void reading_explain_gaps(struct area *area, const struct reading *reading,
			  const enum metric *metrics, size_t count);
// A bar that fills `share` of the pen's room.
void paint_share(struct pen *pen, enum style style, double share);
// A rule across the line, with a title in it.
void paint_heading(struct pen pen, const char *title, const char *remark);

// "48.0%", or "n/a" for NaN.
struct cell share_cell(double share);
struct cell count_cell(uint64_t count);
struct cell text_cell(const char *text, enum style style);
