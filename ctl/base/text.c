// SPDX-License-Identifier: GPL-2.0-only
// Cleans, measures and cuts untrusted text.
#include "base/text.h"

#include <langinfo.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "base/alloc.h"

struct glyph {
	size_t bytes;
	int columns;
	bool safe;
};

// These take no room, yet change the order or the joining of their neighbours.
static bool is_invisible_control(wchar_t c)
{
	return c == 0x61c || (c >= 0x200b && c <= 0x200f) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2060 && c <= 0x206f) || c == 0xfeff || (c >= 0xe0000 && c <= 0xe007f);
}

static struct glyph glyph_at(const char *text)
{
	mbstate_t state = { 0 };
	size_t bytes;
	wchar_t c;

	if (!(*text & 0x80))
		return (struct glyph){ 1, 1, *text >= ' ' && *text != 0x7f };
	bytes = mbrtowc(&c, text, strnlen(text, MB_LEN_MAX), &state);
	if (bytes > MB_LEN_MAX)
		return (struct glyph){ 1, 1, false };
	if (wcwidth(c) < 0 || is_invisible_control(c))
		return (struct glyph){ bytes, 1, false };
	return (struct glyph){ bytes, wcwidth(c), true };
}

int text_width(const char *text)
{
	int columns = 0;

	while (*text) {
		struct glyph glyph = glyph_at(text);

		columns += glyph.columns;
		text += glyph.bytes;
	}
	return columns;
}

static char *copy_columns(const char *text, int columns, const char *ending)
{
	char *copy = allocate(strlen(text) + strlen(ending) + 1, 1), *end = copy;

	while (*text) {
		struct glyph glyph = glyph_at(text);

		columns -= glyph.columns;
		if (columns < 0)
			break;
		end = glyph.safe ? mempcpy(end, text, glyph.bytes) : stpcpy(end, "?");
		text += glyph.bytes;
	}
	stpcpy(end, ending);
	return copy;
}

char *text_safe(const char *text)
{
	return copy_columns(text, INT_MAX, "");
}

char *text_fit(const char *text, int columns)
{
	if (columns <= 0)
		return copy_string("");
	if (text_width(text) <= columns)
		return text_safe(text);
	return copy_columns(text, columns - 1, strcmp(nl_langinfo(CODESET), "UTF-8") ? "~" : "…");
}

void text_print(FILE *out, const char *text, int columns)
{
	char *safe = columns ? text_fit(text, columns) : text_safe(text);

	fprintf(out, "%s%*s", safe, columns ? columns - text_width(safe) : 0, "");
	free(safe);
}

struct count_text text_count(unsigned long long count)
{
	struct count_text result = { 0 };
	char digits[24], *end = result.text;
	int length = snprintf(digits, sizeof(digits), "%llu", count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}
