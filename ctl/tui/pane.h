// SPDX-License-Identifier: GPL-2.0-only
// A table that scrolls, sorts, filters and fits its columns to the width at hand.
#pragma once

#include "base/alloc.h"
#include "tui/canvas.h"

#define PANE_MAX_COLUMNS 16

struct cell {
	char *text; // allocated
	enum style style;
	double order; // NaN sorts by the text, and after every number
};

struct column {
	const char *title; // NULL ends a list
	int width;
	int widest; // it grows to this if there is room
	int rank;   // the higher, the sooner it gives way in a narrow window; 0 never does
	bool left;  // text, which sorts upwards; figures align right and sort downwards
	int which;  // for the functions below
	struct cell (*cell)(const void *row, int which);
	// For a graphic, which the selection leaves in its colours. `cell` then only sorts.
	void (*paint)(struct pen *pen, const void *row, int which);
};

struct pane_row {
	const void *data;
	uint64_t key; // the selection stays with it as rows move
	bool pinned;  // stays on top, whatever the order and the filter
};

// All zeros is an empty one.
struct pane {
	struct column columns[PANE_MAX_COLUMNS];
	int column_count;
	VEC(struct pane_row) rows;
	const char *empty; // shown in place of no rows
	int sorted_by;	   // a column, counted from 1; 0 keeps the order of pane_add()
	bool reversed;
	char filter[64];
	size_t selected, first_shown;
	bool chosen; // the user has moved the selection, to the row with `selected_key`
	uint64_t selected_key;
	// Where it was last drawn.
	int y, rows_shown;
	int x[PANE_MAX_COLUMNS], width[PANE_MAX_COLUMNS];
};

// Rows are rebuilt by pane_begin(), pane_add() for each, and pane_end().
void pane_begin(struct pane *pane, const struct column *columns);
void pane_add(struct pane *pane, struct pane_row row);
void pane_end(struct pane *pane);
void pane_free(struct pane *pane);

// Takes the lines that it fills off the area.
void pane_draw(struct pane *pane, struct area *area, bool selectable);
// The same, with a selection, leaving at least `spared` lines if the area has them to spare.
void pane_draw_above(struct pane *pane, struct area *area, int spared);
// The selected row's data, or NULL.
const void *pane_selection(const struct pane *pane);
void pane_move(struct pane *pane, long rows);
// Sorts by the next column on show, in a direction of 1 or -1.
void pane_step_sort(struct pane *pane, int direction);
// Sorts by a title, or selects a row. Returns true for a click on the row already selected.
bool pane_click(struct pane *pane, int y, int x);
