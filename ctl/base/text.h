// SPDX-License-Identifier: GPL-2.0-only
// Untrusted text on a terminal: nothing in it may move the cursor, reorder a line or hide.
#pragma once

#include <stdio.h>

// A copy, for the caller to free, with '?' for whatever the locale cannot safely show.
char *text_safe(const char *text);
// The same for a file, which is UTF-8 whatever the locale.
char *text_safe_utf8(const char *text);
// The columns that text_safe(text) takes.
int text_width(const char *text);
// Like text_safe(), but cut to at most `columns`, with an ellipsis or '~' where it was cut.
char *text_fit(const char *text, int columns);
// Prints text_fit() padded to exactly `columns`; with 0, all of text_safe().
void text_print(FILE *out, const char *text, int columns);
// Prints that many spaces, if it is more than 0.
void text_pad(FILE *out, int columns);

struct count_text {
	char text[36];
};

// 1234567 as "1,234,567". The result lives to the end of the statement: text_count(n).text.
struct count_text text_count(unsigned long long count);
// "1 sample", or "1,234 samples".
struct count_text text_samples(unsigned long long count);
// As "%.*f" would, with up to 3 decimals.
struct count_text text_decimal(double number, int decimals);
