// SPDX-License-Identifier: GPL-2.0-only
// Formats error messages.
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
	struct error fresh;
	int cause = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
	va_end(arguments);
	*error = fresh;
	errno = cause;
}
