// SPDX-License-Identifier: GPL-2.0-only
// Makes and prints JSON values that are valid whatever the input.
#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

// The length of the character at `text` if Jansson accepts it, or 0.
static size_t valid_length(const char *text)
{
	unsigned char first = *text;
	size_t length = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
	json_t *probe = json_stringn(text, strnlen(text, length));

	if (!probe)
		return 0;
	json_decref(probe);
	return length;
}

json_t *json_text(const char *text)
{
	json_t *value = text ? json_string(text) : json_null();
	char *clean, *end;

	if (value || !text)
		return value;
	end = clean = allocate(strlen(text) + 1, 3);
	while (*text) {
		size_t length = valid_length(text);

		end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
		text += length ? length : 1;
	}
	value = json_string(clean);
	free(clean);
	return value;
}

json_t *json_number_or_null(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

void json_print(FILE *out, json_t *value)
{
	char *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));

	fprintf(out, "%s\n", text ? text : "null");
	free(text);
	json_decref(value);
}
