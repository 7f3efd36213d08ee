// SPDX-License-Identifier: GPL-2.0-only
// Cuts lines, wraps paragraphs and rounds figures.
#include "report/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/text.h"

#define PARAGRAPH_COLUMNS 100

struct page page_of(FILE *out)
{
	struct winsize size;

	return (struct page){ out, ioctl(fileno(out), TIOCGWINSZ, &size) ? 0 : size.ws_col };
}

void page_line(const struct page *page, const char *format, ...)
{
	va_list arguments;
	char *text, *safe;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = copy_string("");
	va_end(arguments);
	safe = page->columns ? text_fit(text, page->columns) : text_safe(text);
	fprintf(page->out, "%s\n", safe);
	free(safe);
	free(text);
}

void page_paragraph(const struct page *page, int indent, const char *text)
{
	int columns = page->columns && page->columns < PARAGRAPH_COLUMNS ? page->columns
									 : PARAGRAPH_COLUMNS;
	size_t room = columns > indent ? columns - indent : 1;

	while (*text) {
		size_t length = strnlen(text, room + 1);

		if (length > room) {
			const char *space = memrchr(text, ' ', length);

			length = space ? (size_t)(space - text) : strcspn(text, " ");
		}
		page_line(page, "%*s%.*s", indent, "", (int)length, text);
		text += length;
		text += strspn(text, " ");
	}
}

struct figure figure_percent(double share)
{
	double percent = 100 * share;
	bool fine = (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 99.95);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.*f%%", fine, percent);
	return figure;
}

struct figure figure_amount(double amount)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	struct figure figure;
	size_t i = 0;

	for (; fabs(amount) >= 999.5 && i + 1 < ARRAY_SIZE(prefixes); i++)
		amount /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.*f%s", i && fabs(amount) < 9.95, amount,
		 prefixes[i]);
	return figure;
}

struct figure figure_duration(double ns)
{
	bool seconds = fabs(ns) >= 999.5e6;
	double value = ns / (seconds ? 1e9 : 1e6);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.*f %s", fabs(value) < 9.95 ? 1 + seconds : 0,
		 value, seconds ? "s" : "ms");
	return figure;
}
