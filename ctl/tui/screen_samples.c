// SPDX-License-Identifier: GPL-2.0-only
// The screens made from samples: the hottest threads, and the hottest functions.
#include <sys/param.h>

#include "base/text.h"
#include "symbols/symbols.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define MAX_ROWS 2000
#define NAME_LINES 3

enum field {
	FIELD_SHARE,
	FIELD_SAMPLES,
	FIELD_NAME,
	FIELD_OBJECT,
	FIELD_PID,
	FIELD_TID,
};

static struct cell cell(const void *data, int field)
{
	const struct live_row *row = data;
	int id = field == FIELD_PID ? row->pid : row->tid;

	switch (field) {
	case FIELD_SHARE:
		return share_cell(row->share);
	case FIELD_SAMPLES:
		return count_cell(row->samples);
	case FIELD_NAME:
		return text_cell(row->name, STYLE_STRONG);
	case FIELD_OBJECT:
		return text_cell(row->object, STYLE_FAINT);
	default:
		return (struct cell){ format_string("%d", id), STYLE_ACCENT, -(double)id };
	}
}

static void paint(struct pen *pen, const void *row, int field)
{
	paint_share(pen, STYLE_SHARE, ((const struct live_row *)row)->share);
}

static const struct column function_columns[] = {
	{ "SHARE", 6, .which = FIELD_SHARE, .cell = cell },
	{ "", 10, .rank = 2, .paint = paint },
	{ "SAMPLES", 7, 9, .rank = 1, .which = FIELD_SAMPLES, .cell = cell },
	{ "FUNCTION", 20, 200, .left = true, .which = FIELD_NAME, .cell = cell },
	{ "OBJECT", 10, 18, .left = true, .which = FIELD_OBJECT, .cell = cell },
	{ 0 },
};

static const struct column thread_columns[] = {
	{ "SHARE", 6, .which = FIELD_SHARE, .cell = cell },
	{ "", 10, .rank = 3, .paint = paint },
	{ "SAMPLES", 7, 9, .rank = 1, .which = FIELD_SAMPLES, .cell = cell },
	{ "THREAD", 16, 24, .left = true, .which = FIELD_NAME, .cell = cell },
	{ "PID", 7, .rank = 2, .which = FIELD_PID, .cell = cell },
	{ "TID", 7, .which = FIELD_TID, .cell = cell },
	{ 0 },
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = hash_pair(hash, (unsigned char)*text);
	return hash;
}

// Indexes change when the symbols start afresh; a name and a place in a file do not.
static uint64_t function_key(struct tui *tui, const struct live_row *row)
{
	uint64_t start = live_symbols(tui->view->live)->functions.at[row->function].start;

	return hash_text(hash_text(start, row->name), row->object);
}

static void fill(struct tui *tui, struct pane *pane, const struct column *columns,
		 const live_rows *rows)
{
	pane_begin(pane, columns);
	pane->empty = "No samples.";
	vec_for_each(row, rows)
		pane_add(pane, (struct pane_row){ row, columns == thread_columns
							       ? (uint64_t)row->tid
							       : function_key(tui, row) });
}

const struct live_row *functions_find(struct tui *tui, const struct place *place)
{
	live_functions(tui->view->live, place->scope, MAX_ROWS, &tui->rows);
	vec_for_each(row, &tui->rows) {
		if (function_key(tui, row) == place->function)
			return row;
	}
	return NULL;
}

static void draw_heading(struct tui *tui, struct pen pen, const char *what,
			 const struct place *place, uint64_t samples)
{
	char cpu[24] = "all CPUs", thread[64] = "", title[128], remark[160];

	if (place->scope.cpu != LIVE_ANY)
		snprintf(cpu, sizeof(cpu), "CPU %d", place->scope.cpu);
	if (place->scope.tid != LIVE_ANY)
		snprintf(thread, sizeof(thread), " of %s (%d)", place->thread, place->scope.tid);
	snprintf(title, sizeof(title), "%s%s on %s", what, thread, cpu);
	snprintf(remark, sizeof(remark), "%s of %s", text_samples(samples).text, tui->view->event);
	paint_heading(pen, title, remark);
}

void functions_draw(struct tui *tui, const struct place *place, struct area *area)
{
	uint64_t samples = live_functions(tui->view->live, place->scope, MAX(area_height(area), 1),
					  &tui->detail_rows);

	draw_heading(tui, area_line(area), "Functions", place, samples);
	fill(tui, &tui->detail, function_columns, &tui->detail_rows);
	pane_end(&tui->detail);
	pane_draw(&tui->detail, area, false);
}

static void build_functions(struct tui *tui, struct pane *pane)
{
	tui->samples = live_functions(tui->view->live, tui_place(tui)->scope, MAX_ROWS, &tui->rows);
	fill(tui, pane, function_columns, &tui->rows);
}

// A C++ name seldom fits its column, so the selected one is spelt out below.
static void draw_functions(struct tui *tui, struct pane *pane, struct area *area)
{
	const struct live_row *selected = pane_selection(pane);
	struct area table;

	draw_heading(tui, area_line(area), "Functions", tui_place(tui), tui->samples);
	table = area_take(area, area_height(area) - NAME_LINES);
	pane_draw(pane, &table, true);
	if (selected) {
		paint_heading(area_line(area), selected->object, "");
		area_wrap(area, NAME_LINES, STYLE_PLAIN, selected->name);
	}
}

static void enter_function(struct tui *tui, const void *row)
{
	struct place place = *tui_place(tui);

	place.screen = &code_screen;
	place.function = function_key(tui, row);
	tui_descend(tui, place);
}

static void build_threads(struct tui *tui, struct pane *pane)
{
	tui->samples = live_threads(tui->view->live, tui_place(tui)->scope, MAX_ROWS, &tui->rows);
	fill(tui, pane, thread_columns, &tui->rows);
}

static struct place place_of(struct tui *tui, const struct live_row *thread)
{
	struct place place = { &functions_screen, { tui_place(tui)->scope.cpu, thread->tid } };

	snprintf(place.thread, sizeof(place.thread), "%s", thread->name);
	return place;
}

static void draw_threads(struct tui *tui, struct pane *pane, struct area *area)
{
	const struct live_row *selected = pane_selection(pane);
	struct area table;

	draw_heading(tui, area_line(area), "Threads", tui_place(tui), tui->samples);
	table = area_take(area, area_height(area) / 2);
	pane_draw(pane, &table, true);
	if (selected) {
		struct place place = place_of(tui, selected);

		functions_draw(tui, &place, area);
	}
}

static void enter_thread(struct tui *tui, const void *row)
{
	tui_descend(tui, place_of(tui, row));
}

const struct screen threads_screen = { "Threads", 't', .build = build_threads, .draw = draw_threads,
				       .enter = enter_thread };
const struct screen functions_screen = { "Functions", 'f', .build = build_functions,
					 .draw = draw_functions, .enter = enter_function };
