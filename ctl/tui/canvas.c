// SPDX-License-Identifier: GPL-2.0-only
// Puts text on a canvas. Everything passes through text_fit(), so no name can act on a terminal.
#include "tui/canvas.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_TEXT 4096

void canvas_reset(struct canvas *canvas, int width, int height)
{
	canvas->width = width;
	canvas->height = height;
	canvas->tiles = reallocate(canvas->tiles, (size_t)width * height, sizeof(struct tile));
	for (int i = 0; i < width * height; i++)
		canvas->tiles[i] = (struct tile){ L' ', STYLE_PLAIN };
}

void canvas_free(struct canvas *canvas)
{
	free(canvas->tiles);
	canvas->tiles = NULL;
}

void canvas_print(const struct canvas *canvas, int lines, FILE *out)
{
	for (int y = 0; y < lines; y++) {
		const struct tile *line = &canvas->tiles[y * canvas->width];
		int end = canvas->width;

		while (end && line[end - 1].character == L' ')
			end--;
		for (int x = 0; x < end; x++) {
			if (line[x].character)
				fprintf(out, "%lc", (wint_t)line[x].character);
		}
		fputc('\n', out);
	}
}

struct pen area_line(struct area *area)
{
	if (area_height(area) <= 0)
		return (struct pen){ area->canvas };
	return (struct pen){ area->canvas, area->y++, 0, area->canvas->width };
}

struct pen area_last_line(struct area *area)
{
	if (area_height(area) <= 0)
		return (struct pen){ area->canvas };
	return (struct pen){ area->canvas, --area->end, 0, area->canvas->width };
}

struct area area_take(struct area *area, int lines)
{
	struct area part = { area->canvas, area->y, MIN(area->y + MAX(lines, 0), area->end) };

	area->y = part.end;
	return part;
}

// The bytes of safe text that fill a line, up to a space if there is one.
static size_t line_bytes(const char *text, int columns)
{
	size_t bytes = 0, space = 0;
	wchar_t character;

	for (int size; (size = mbtowc(&character, text + bytes, MB_CUR_MAX)) > 0; bytes += size) {
		if (character == L' ')
			space = bytes;
		columns -= wcwidth(character);
		if (columns < 0)
			return space ? space : bytes;
	}
	return bytes;
}

void area_wrap(struct area *area, int lines, enum style style, const char *text)
{
	char *safe = text_safe(text);

	lines = MIN(lines, area_height(area));
	for (const char *rest = safe; *rest && lines > 0; rest += strspn(rest, " ")) {
		struct pen pen = area_line(area);
		size_t bytes = --lines ? line_bytes(rest, pen_room(&pen) - 1) : strlen(rest);

		pen_print(&pen, style, " %.*s", (int)bytes, rest);
		rest += bytes;
	}
	free(safe);
}

void pen_repeat(struct pen *pen, enum style style, wchar_t character, int count)
{
	for (; count > 0 && pen->x < pen->end; count--)
		pen->canvas->tiles[pen->y * pen->canvas->width + pen->x++] =
			(struct tile){ character, style };
}

static void put(struct pen *pen, enum style style, const char *text)
{
	char *safe = text_fit(text, pen_room(pen));
	wchar_t character;
	int size;

	for (const char *at = safe; (size = mbtowc(&character, at, MB_CUR_MAX)) > 0; at += size) {
		int columns = wcwidth(character);

		pen_repeat(pen, style, character, columns > 0);
		pen_repeat(pen, style, 0, columns > 1);
	}
	free(safe);
}

void pen_print(struct pen *pen, enum style style, const char *format, ...)
{
	char text[MAX_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	put(pen, style, text);
}

void pen_print_right(struct pen *pen, enum style style, const char *format, ...)
{
	struct pen right = *pen;
	char text[MAX_TEXT];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pen->end = right.x = pen->end - MIN(text_width(text), pen_room(pen));
	put(&right, style, text);
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = { pen->canvas, pen->y, pen->x, MIN(pen->x + MAX(width, 0), pen->end) };

	pen->x = part.end;
	return part;
}

void pen_restyle(const struct pen *pen, enum style style)
{
	for (int x = pen->x; x < pen->end; x++)
		pen->canvas->tiles[pen->y * pen->canvas->width + x].style = style;
}

void pen_separate(struct pen *pen)
{
	pen_print(pen, STYLE_FAINT, pen->canvas->unicode ? " · " : " | ");
}
