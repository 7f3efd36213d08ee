// SPDX-License-Identifier: GPL-2.0-only
// Allocation that cannot fail.
#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
	if (memory)
		return memory;
	fputs("pmuscope: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *allocate_aligned(size_t alignment, size_t size)
{
	return memset(checked(aligned_alloc(alignment, size)), 0, size);
}

void *reallocate(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

char *copy_string(const char *text)
{
	return checked(strdup(text));
}

char *format_string(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}
