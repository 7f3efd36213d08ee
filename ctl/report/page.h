// SPDX-License-Identifier: GPL-2.0-only
// Lines and paragraphs that hold untrusted names and must fit a terminal.
#pragma once

#include <stdio.h>

struct page {
	FILE *out;
	int columns; // 0 means any width
};

// As wide as the terminal, if `out` is one.
struct page page_of(FILE *out);
// One line, made safe and cut to the width.
void page_line(const struct page *page, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
// Made safe and wrapped at spaces.
void page_paragraph(const struct page *page, int indent, const char *text);

struct figure {
	char text[24];
};

// "48%", or "0.3%" where whole numbers would hide it.
struct figure figure_percent(double share);
// "850", "12k" or "1.2G".
struct figure figure_amount(double amount);
// "250 ms" or "1.5 s".
struct figure figure_duration(double ns);
