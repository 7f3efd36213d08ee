// SPDX-License-Identifier: GPL-2.0-only
// The interactive view. Its owner collects, calls tui_refresh(), and carries out what keys ask for.
#pragma once

#include "tui/view.h"

enum tui_request {
	TUI_NOTHING,
	TUI_QUIT,
	TUI_PAUSE,  // or go on
	TUI_RECORD, // or stop recording
	TUI_EARLIER,
	TUI_LATER,
	TUI_SAMPLERS, // tui_focus() has changed
};

struct tui;

struct tui *tui_open(struct view *view, bool branches, struct error *error);
void tui_close(struct tui *tui);
// Rebuilds the rows and draws. Call it after every change to the view, before any other call.
void tui_refresh(struct tui *tui);
// Handles the keys that are waiting, up to the first that its owner must act on.
enum tui_request tui_input(struct tui *tui);
// Other samples cost more than plain ones, so they are wanted only while they are on show.
struct live_focus tui_focus(const struct tui *tui);
