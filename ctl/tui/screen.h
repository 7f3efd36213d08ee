// SPDX-License-Identifier: GPL-2.0-only
// What a screen is, and the state that screens share. To add one, list it in tui.c.
#pragma once

#include "report/page.h"
#include "tui/pane.h"
#include "tui/tui.h"

#define SCREENS 9
#define TABS 8 // the others are reached only by going down

struct screen {
	const char *name;
	char key;
	enum sampling_purpose purpose;
	// Fills the pane from the view.
	void (*build)(struct tui *tui, struct pane *pane);
	void (*draw)(struct tui *tui, struct pane *pane, struct area *area);
	// Goes one level down from a row. May be NULL.
	void (*enter)(struct tui *tui, const void *row);
};

// A screen, narrowed to a CPU, a thread or a function.
struct place {
	const struct screen *screen;
	struct live_scope scope;
	char thread[32];
	uint64_t function; // as functions_find() takes it
};

struct branch_row {
	struct symbols *symbols;
	const struct branch_site *site;
};

struct tui {
	struct view *view;
	struct canvas canvas;
	struct place trail[SCREENS]; // the way down to the place on show
	int depth;
	struct pane panes[SCREENS];
	struct pane detail; // describes the selected row, so it is rebuilt for each drawing
	live_rows rows, detail_rows;
	uint64_t samples; // behind `rows`
	struct branch_table branches;
	VEC(struct branch_row) sites;
	struct code_listing *listing;
	struct memory_listing *memory;
	struct ops_listing *ops;
	bool indirect_only;
	bool searching;
	bool helping;
	int tab_end[TABS]; // for the mouse
};

extern const struct screen *const screens[SCREENS];
extern const struct screen cpus_screen, threads_screen, functions_screen, topdown_screen,
	branches_screen, memory_screen, ops_screen, uncore_screen, code_screen;

static inline struct place *tui_place(struct tui *tui)
{
	return &tui->trail[tui->depth];
}

// With no terminal; tui_paint() draws on its canvas.
struct tui *tui_new(struct view *view, bool branches);
void tui_paint(struct tui *tui);
struct pane *tui_pane(struct tui *tui);
void tui_rebuild(struct tui *tui);
// Shows a screen for the whole machine.
void tui_switch(struct tui *tui, const struct screen *screen);
void tui_descend(struct tui *tui, struct place place);
// What has been tallied for the screen on show, or NULL.
const struct live_tally *tui_tally(const struct tui *tui);
// How far back that goes: "12 intervals".
struct figure tui_tally_span(const struct tui *tui);

// Pieces that the screens share with each other and with the plain text.

// Adds a row for each total and each CPU. The first column holds their names.
void cpus_add_rows(struct pane *pane, const struct frame *frame);
void cpus_build(struct pane *pane, const struct frame *frame);
void cpus_enter(struct tui *tui, const void *row);
// Why there are no rows of figures.
const char *cpus_absence(const struct view *view);
void uncore_build(struct pane *pane, const struct frame *frame);
void uncore_explain(struct area *area, const struct reading *reading);
// The row of the place's function, or NULL if it has no samples now.
const struct live_row *functions_find(struct tui *tui, const struct place *place);
void code_listing_free(struct code_listing *listing);
void memory_listing_free(struct memory_listing *listing);
void ops_listing_free(struct ops_listing *listing);
// The hottest functions of a place, under a heading.
void functions_draw(struct tui *tui, const struct place *place, struct area *area);
// The machine and the scope.
void border_title(struct pen pen, const struct view *view);
// Losses, throttling and coverage.
void border_health(struct pen pen, const struct view *view);
// Takes the lines above and below a screen off the area, and draws them.
void border_draw(struct tui *tui, struct area *area);
