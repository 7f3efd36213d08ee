// SPDX-License-Identifier: GPL-2.0-only
// The table of keys, their actions, and the help made from it.
#include "tui/keys.h"

#include <ctype.h>
#include <limits.h>

#define TABS_LINE 1

struct binding {
	int keys[2];
	const char *label;
	const char *brief; // in the key bar, or NULL
	const char *help;
	// Given the key's position in `keys`.
	void (*act)(struct tui *tui, int second);
	enum tui_request requests[2];
	bool (*applies)(struct tui *tui); // NULL means always
};

static void move_row(struct tui *tui, int down)
{
	pane_move(tui_pane(tui), down ? 1 : -1);
}

static void move_page(struct tui *tui, int down)
{
	pane_move(tui_pane(tui), (down ? 1 : -1) * tui_pane(tui)->rows_shown);
}

static void move_to_end(struct tui *tui, int down)
{
	pane_move(tui_pane(tui), down ? INT_MAX : -INT_MAX);
}

static bool can_enter(struct tui *tui)
{
	return tui_place(tui)->screen->enter;
}

static void enter(struct tui *tui, int unused)
{
	const void *row = pane_selection(tui_pane(tui));

	if (row && can_enter(tui)) {
		pane_move(tui_pane(tui), 0);
		tui_place(tui)->screen->enter(tui, row);
		tui_rebuild(tui);
	}
}

static bool can_go_back(struct tui *tui)
{
	return *tui_pane(tui)->filter || tui_place(tui)->screen != screens[0];
}

static void go_back(struct tui *tui, int unused)
{
	if (*tui_pane(tui)->filter)
		*tui_pane(tui)->filter = '\0';
	else if (tui->depth)
		tui->depth--;
	else
		tui_switch(tui, screens[0]);
	tui_rebuild(tui);
}

// The key of the screen on show leads back to the first.
static void show(struct tui *tui, const struct screen *screen)
{
	tui_switch(tui, screen == tui_place(tui)->screen && !tui->depth ? screens[0] : screen);
	tui_rebuild(tui);
}

static void next_screen(struct tui *tui, int backwards)
{
	show(tui, screens[(tui_pane(tui) - tui->panes + (backwards ? TABS - 1 : 1)) % TABS]);
}

static void step_sort(struct tui *tui, int right)
{
	pane_step_sort(tui_pane(tui), right ? 1 : -1);
	tui_rebuild(tui);
}

static void reverse_sort(struct tui *tui, int unused)
{
	tui_pane(tui)->reversed = !tui_pane(tui)->reversed;
	tui_rebuild(tui);
}

static void start_search(struct tui *tui, int unused)
{
	tui->searching = true;
}

static bool on_branches(struct tui *tui)
{
	return tui_place(tui)->screen == &branches_screen;
}

static void toggle_kinds(struct tui *tui, int unused)
{
	tui->indirect_only = !tui->indirect_only;
	tui_rebuild(tui);
}

static void open_help(struct tui *tui, int unused)
{
	tui->helping = true;
}

static bool is_live(struct tui *tui)
{
	return !tui->view->replaying;
}

static bool is_replay(struct tui *tui)
{
	return tui->view->replaying;
}

// clang-format off
static const struct binding bindings[] = {
	{ { 'q', INPUT_F10 }, "q", "Quit", "quit", .requests = { TUI_QUIT, TUI_QUIT } },
	{ { '?', INPUT_F1 }, "?", "Help", "this help", open_help },
	{ { INPUT_ENTER }, "Enter", "Open", "go down: CPU, thread, function, instructions",
	  enter, .applies = can_enter },
	{ { INPUT_ESCAPE, INPUT_BACKSPACE }, "Esc", "Back", "end a search, or go back up",
	  go_back, .applies = can_go_back },
	{ { INPUT_UP, INPUT_DOWN }, "Up/Down", NULL, "select a row; so do a click and the wheel",
	  move_row },
	{ { INPUT_PAGE_UP, INPUT_PAGE_DOWN }, "PgUp/PgDn", NULL, "move by a page", move_page },
	{ { INPUT_HOME, INPUT_END }, "Home/End", NULL, "move to the first or the last row",
	  move_to_end },
	{ { '\t', INPUT_BACK_TAB }, "Tab", NULL, "next screen; with Shift, the one before",
	  next_screen },
	{ { '/' }, "/", "Search", "show only the rows that hold some text", start_search },
	{ { '<', '>' }, "< >", "Sort", "sort by another column; so does a click on its title",
	  step_sort },
	{ { 'r' }, "r", NULL, "reverse that order", reverse_sort },
	{ { 'a' }, "a", "Kinds", "in Branches: indirect ones only, or all that the CPU predicts",
	  toggle_kinds, .applies = on_branches },
	{ { ' ', 'p' }, "Space", "Pause", "pause, which also frees the PMU, or go on",
	  .requests = { TUI_PAUSE, TUI_PAUSE } },
	{ { 'w' }, "w", "Record", "start or stop saving a recording, for top -i, report or perf",
	  .requests = { TUI_RECORD }, .applies = is_live },
	{ { INPUT_LEFT, INPUT_RIGHT }, "Left/Right", "Step", "in a replay: one interval back or on",
	  .requests = { TUI_EARLIER, TUI_LATER }, .applies = is_replay },
};
// clang-format on

static bool applies(const struct binding *binding, struct tui *tui)
{
	return !binding->applies || binding->applies(tui);
}

// Returns false for a key that means what it always does.
static bool edit_search(struct tui *tui, int key)
{
	struct pane *pane = tui_pane(tui);
	size_t length = strlen(pane->filter);

	if (key == INPUT_ENTER || key == INPUT_ESCAPE) {
		tui->searching = false;
		length = key == INPUT_ENTER ? length : 0;
	} else if (key == INPUT_BACKSPACE) {
		while (length && (pane->filter[--length] & 0xc0) == 0x80)
			continue;
	} else if (key < ' ' || key >= INPUT_UP) {
		tui->searching = key != '\t' && key != INPUT_BACK_TAB && key != INPUT_CLICK;
		return false;
	} else if (length < sizeof(pane->filter) - 1) {
		pane->filter[length++] = (char)key;
	}
	pane->filter[length] = '\0';
	tui_rebuild(tui);
	return true;
}

static void click(struct tui *tui, struct input input)
{
	for (int i = 0; input.y == TABS_LINE && i < TABS; i++) {
		if (input.x < tui->tab_end[i]) {
			tui_switch(tui, screens[i]);
			break;
		}
	}
	if (input.y != TABS_LINE && pane_click(tui_pane(tui), input.y, input.x))
		enter(tui, 0);
	tui_rebuild(tui);
}

static enum tui_request run_binding(struct tui *tui, int key)
{
	for (const struct binding *at = bindings; key && at < bindings + ARRAY_SIZE(bindings);
	     at++) {
		int second = key == at->keys[1];

		if ((key == at->keys[0] || second) && applies(at, tui)) {
			if (at->act)
				at->act(tui, second);
			return at->requests[second];
		}
	}
	for (int i = 0; i < TABS; i++) {
		if (key == screens[i]->key || key == '1' + i)
			show(tui, screens[i]);
	}
	return TUI_NOTHING;
}

enum tui_request keys_handle(struct tui *tui, struct input input)
{
	if (input.key == INPUT_HANGUP)
		return TUI_QUIT;
	if (input.key == INPUT_OTHER)
		return TUI_NOTHING;
	*tui->view->notice = '\0';
	if (tui->helping)
		tui->helping = false;
	else if (tui->searching && edit_search(tui, input.key))
		return TUI_NOTHING;
	else if (input.key == INPUT_CLICK)
		click(tui, input);
	else
		return run_binding(tui, input.key < 128 ? tolower(input.key) : input.key);
	return TUI_NOTHING;
}

void keys_draw_bar(struct tui *tui, struct pen pen)
{
	const char *filter = tui_pane(tui)->filter;

	if (tui->searching || *filter) {
		pen_print(&pen, STYLE_SELECTED, " Search: %s%s ", filter,
			  tui->searching ? "_" : "");
		if (tui->searching) {
			pen_print(&pen, STYLE_FAINT, "  Enter keeps it, Esc drops it");
			return;
		}
	}
	for (const struct binding *at = bindings; at < bindings + ARRAY_SIZE(bindings); at++) {
		if (at->brief && applies(at, tui) &&
		    (int)(strlen(at->label) + strlen(at->brief)) + 3 <= pen_room(&pen)) {
			pen_print(&pen, STYLE_STRONG, " %s", at->label);
			pen_print(&pen, STYLE_SELECTED, " %s ", at->brief);
		}
	}
}

void keys_draw_help(struct tui *tui, struct area *area)
{
	struct pen pen = area_last_line(area);

	pen_print(&pen, STYLE_SELECTED, " Any key closes this help ");
	pen = area_line(area);
	pen_restyle(&pen, STYLE_HEADER);
	pen_print(&pen, STYLE_HEADER, " KEYS");
	for (const struct binding *at = bindings; at < bindings + ARRAY_SIZE(bindings); at++) {
		pen = area_line(area);
		pen_print(&pen, STYLE_ACCENT, " %-11s", at->label);
		pen_print(&pen, STYLE_PLAIN, "%s", at->help);
	}
	pen = area_line(area);
	for (int i = 0; i < TABS; i++) {
		pen_print(&pen, STYLE_ACCENT, " %c", screens[i]->key);
		pen_print(&pen, STYLE_PLAIN, " %s", screens[i]->name);
	}
	area_line(area);
	area_wrap(
		area, area_height(area), STYLE_PLAIN,
		"The top-down bar shares out a CPU's pipeline slots. Retiring is useful work; bad "
		"speculation is work thrown away, mostly after a mispredicted branch; front end "
		"means no instruction was ready; back end means waiting for data or for an "
		"execution unit. For each n/a, the Top-down screen has the reason.");
}
