// SPDX-License-Identifier: GPL-2.0-only
// A grid of styled characters. Screens draw on it; a terminal or a stream then shows it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <wchar.h>

// What text is for. term.c chooses the colours.
enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_ACCENT,
	STYLE_WARNING,
	STYLE_ALARM,
	STYLE_HEADER,
	STYLE_SELECTED,
	STYLE_SHARE,
	STYLE_RETIRING,
	STYLE_BAD_SPECULATION,
	STYLE_FRONTEND,
	STYLE_BACKEND,
	STYLES,
};

struct tile {
	wchar_t character; // 0 for the right half of a wide one
	enum style style;
};

struct canvas {
	int width, height;
	bool unicode, colour;
	struct tile *tiles;
};

// Writes from x up to `end` on one line, and nowhere outside the canvas.
struct pen {
	struct canvas *canvas;
	int y, x, end;
};

// Lines from y up to `end`.
struct area {
	struct canvas *canvas;
	int y, end;
};

// Blanks the canvas, at a new size.
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);
// The first `lines` lines, without styles or trailing spaces.
void canvas_print(const struct canvas *canvas, int lines, FILE *out);

// Each takes a line off the area. Once none is left, the pen writes nothing.
struct pen area_line(struct area *area);
struct pen area_last_line(struct area *area);
// Takes up to `lines` lines off the top.
struct area area_take(struct area *area, int lines);
// Wraps untrusted text at spaces, over at most `lines` lines.
void area_wrap(struct area *area, int lines, enum style style, const char *text);

static inline int area_height(const struct area *area)
{
	return area->end - area->y;
}

// The text may be untrusted. It is cut to fit.
void pen_print(struct pen *pen, enum style style, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
// Writes at the pen's far end, which then moves in.
void pen_print_right(struct pen *pen, enum style style, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void pen_repeat(struct pen *pen, enum style style, wchar_t character, int count);
// A pen for the next `width` columns, which this one skips.
struct pen pen_take(struct pen *pen, int width);
// Gives one style to everything that the pen has yet to pass.
void pen_restyle(const struct pen *pen, enum style style);
// A faint mark between two phrases.
void pen_separate(struct pen *pen);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}
