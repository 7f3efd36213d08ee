// SPDX-License-Identifier: GPL-2.0-only
// The terminal: the only part that knows ncurses. However the program ends, it is restored.
#pragma once

#include "base/error.h"
#include "tui/canvas.h"

// A key is an ASCII character, or one of these.
enum input_key {
	INPUT_ENTER = '\n',
	INPUT_ESCAPE = 27,
	INPUT_UP = 256,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACKSPACE,
	INPUT_BACK_TAB,
	INPUT_F1,
	INPUT_F10,
	INPUT_CLICK,
	INPUT_OTHER,  // such as a resize
	INPUT_HANGUP, // the terminal is gone
};

struct input {
	int key;
	int y, x; // of a click
};

int term_open(struct error *error);
void term_close(void);
// Blanks the canvas, at the terminal's size and with its abilities.
void term_prepare(struct canvas *canvas);
void term_show(const struct canvas *canvas);
// Never waits. Returns whether there was any.
bool term_read(struct input *input);
