// SPDX-License-Identifier: GPL-2.0-only
// Cleans, measures and cuts untrusted text.
#include "base/text.h"

#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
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

// Most text is all of this kind, and needs neither the locale nor a copy.
static int plain_length(const char *text)
{
	int length = 0;

	while (text[length] >= ' ' && text[length] < 0x7f)
		length++;
	return length;
}

int text_width(const char *text)
{
	int columns = plain_length(text);

	for (text += columns; *text;) {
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

char *text_safe_utf8(const char *text)
{
	static locale_t utf8;
	locale_t before;
	char *safe;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	safe = text_safe(text);
	uselocale(before);
	return safe;
}

char *text_fit(const char *text, int columns)
{
	if (columns <= 0)
		return copy_string("");
	if (text_width(text) <= columns)
		return text_safe(text);
	return copy_columns(text, columns - 1, strcmp(nl_langinfo(CODESET), "UTF-8") ? "~" : "…");
}

void text_pad(FILE *out, int columns)
{
	while (columns-- > 0)
		putc_unlocked(' ', out);
}

void text_print(FILE *out, const char *text, int columns)
{
	int width = plain_length(text);

	if (!text[width] && (!columns || width <= columns)) {
		fwrite_unlocked(text, 1, width, out);
	} else {
		char *safe = columns ? text_fit(text, columns) : text_safe(text);

		fputs_unlocked(safe, out);
		width = columns ? text_width(safe) : 0;
		free(safe);
	}
	text_pad(out, columns - width);
}

struct count_text text_samples(unsigned long long count)
{
	struct count_text result = text_count(count);

	stpcpy(strchr(result.text, '\0'), count == 1 ? " sample" : " samples");
	return result;
}

// These two run for each figure of each interval, where printf() would be most of the work.
struct count_text text_count(unsigned long long count)
{
	struct count_text result = { 0 };
	char backwards[sizeof(result.text)], *end = result.text;
	size_t length = 0;

	do {
		if (length % 4 == 3)
			backwards[length++] = ',';
		backwards[length++] = (char)('0' + count % 10);
	} while (count /= 10);
	while (length)
		*end++ = backwards[--length];
	return result;
}

struct count_text text_decimal(double number, int decimals)
{
	static const double scales[] = { 1, 10, 100, 1000 };
	// The product is exact in this type, so that it rounds as printf() would.
	long double scaled = (long double)number * scales[decimals];
	struct count_text result = { 0 };
	char backwards[sizeof(result.text)], *end = result.text;
	int length = 0;

	if (signbit(number) || !(scaled < 1e18)) {
		snprintf(end, sizeof(result.text), "%.*f", decimals, number);
		return result;
	}
	for (long long rest = llrintl(scaled); rest || length <= decimals; rest /= 10) {
		if (length && length == decimals)
			backwards[length++] = '.';
		backwards[length++] = (char)('0' + rest % 10);
	}
	while (length)
		*end++ = backwards[--length];
	return result;
}
