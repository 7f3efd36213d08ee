// SPDX-License-Identifier: GPL-2.0-only
// Moves between screens, and draws the one on show.
#include "tui/keys.h"

#define MIN_WIDTH 40
#define MIN_HEIGHT 10

const struct screen *const screens[SCREENS] = {
	&cpus_screen,	&threads_screen, &functions_screen, &topdown_screen, &branches_screen,
	&memory_screen, &ops_screen,	 &uncore_screen,    &code_screen,
};

struct pane *tui_pane(struct tui *tui)
{
	int index = 0;

	while (screens[index] != tui_place(tui)->screen)
		index++;
	return &tui->panes[index];
}

void tui_rebuild(struct tui *tui)
{
	tui_place(tui)->screen->build(tui, tui_pane(tui));
	pane_end(tui_pane(tui));
}

void tui_switch(struct tui *tui, const struct screen *screen)
{
	tui->depth = 0;
	tui->trail[0] = (struct place){ screen, { LIVE_ANY, LIVE_ANY } };
}

void tui_descend(struct tui *tui, struct place place)
{
	tui->trail[++tui->depth] = place;
	pane_free(tui_pane(tui));
}

struct tui *tui_new(struct view *view, bool branches)
{
	struct tui *tui = allocate(1, sizeof(*tui));

	tui->view = view;
	tui_switch(tui, branches ? &branches_screen : &cpus_screen);
	return tui;
}

struct tui *tui_open(struct view *view, bool branches, struct error *error)
{
	return term_open(error) ? NULL : tui_new(view, branches);
}

void tui_close(struct tui *tui)
{
	term_close();
	for (int i = 0; i < SCREENS; i++)
		pane_free(&tui->panes[i]);
	pane_free(&tui->detail);
	vec_free(&tui->rows);
	vec_free(&tui->detail_rows);
	code_listing_free(tui->listing);
	memory_listing_free(tui->memory);
	ops_listing_free(tui->ops);
	vec_free(&tui->sites);
	branch_table_free(&tui->branches);
	canvas_free(&tui->canvas);
	free(tui);
}

void tui_paint(struct tui *tui)
{
	struct area area = { &tui->canvas, 0, tui->canvas.height };

	if (tui->canvas.width < MIN_WIDTH || tui->canvas.height < MIN_HEIGHT) {
		area_wrap(&area, area.end, STYLE_PLAIN, "The window is too small. q quits.");
	} else if (tui->helping) {
		keys_draw_help(tui, &area);
	} else {
		border_draw(tui, &area);
		tui_place(tui)->screen->draw(tui, tui_pane(tui), &area);
	}
}

static void draw(struct tui *tui)
{
	term_prepare(&tui->canvas);
	tui_paint(tui);
	term_show(&tui->canvas);
}

void tui_refresh(struct tui *tui)
{
	tui_rebuild(tui);
	draw(tui);
}

struct live_focus tui_focus(const struct tui *tui)
{
	const struct place *place = &tui->trail[tui->depth];

	return (struct live_focus){ place->screen->purpose, place->scope };
}

const struct live_tally *tui_tally(const struct tui *tui)
{
	return live_tally(tui->view->live, tui_focus(tui));
}

struct figure tui_tally_span(const struct tui *tui)
{
	const struct live_tally *tally = tui_tally(tui);
	struct figure span = { "the recording" };

	if (tally && !tui->view->no_counters)
		snprintf(span.text, sizeof(span.text), "%u interval%s", tally->intervals,
			 tally->intervals == 1 ? "" : "s");
	return span;
}

enum tui_request tui_input(struct tui *tui)
{
	struct live_focus focus = tui_focus(tui);
	enum tui_request request = TUI_NOTHING;
	struct input input;

	while (!request && term_read(&input)) {
		request = keys_handle(tui, input);
		if (!live_same_focus(tui_focus(tui), focus))
			request = TUI_SAMPLERS;
		// The next key may rely on the layout that this one leads to.
		if (!request)
			draw(tui);
	}
	return request;
}
