// SPDX-License-Identifier: GPL-2.0-only
// Parses counts and durations.
#include "base/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"

#define SPACES " \t\r\n"

struct unit {
	const char *name;
	long double factor;
};

// A comma separates thousands only before exactly three digits: "1,5" could mean one and a half.
static bool is_separator(const char *at)
{
	return *at == '_' || (*at == ',' && strspn(at + 1, "0123456789") == 3);
}

// Reads a number and one of `units`, which end with the unnamed unit of a bare number.
static bool parse_scaled(const char *text, const struct unit *units, long double *value)
{
	char clean[64], *end;
	size_t length = 0;

	for (text += strspn(text, SPACES); *text; text++) {
		if (length == sizeof(clean) - 1)
			return false;
		if (!length || !is_separator(text))
			clean[length++] = *text;
	}
	while (length && isspace((unsigned char)clean[length - 1]))
		length--;
	clean[length] = '\0';
	if (!isdigit((unsigned char)clean[0]) && clean[0] != '.')
		return false;
	*value = strtold(clean, &end);
	if (end == clean)
		return false;
	end += strspn(end, SPACES);
	while (*units->name && strcasecmp(end, units->name) != 0)
		units++;
	*value *= units->factor;
	return (*units->name || !*end) && *value < 0x1p63L;
}

int parse_count(const char *text, uint64_t *count, struct error *error)
{
	static const struct unit units[] = { { "k", 1e3 }, { "m", 1e6 }, { "g", 1e9 }, { "", 1 } };
	long double value;

	if (!parse_scaled(text, units, &value) || fabsl(value - roundl(value)) > 1e-6)
		return fail(error, "'%s' is not a whole number; write it like 100000 or 100k",
			    text);
	*count = (uint64_t)roundl(value);
	return 0;
}

int parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns, struct error *error)
{
	const struct unit units[] = { { "ns", 1 },     { "us", 1e3 },	{ "ms", 1e6 },
				      { "s", 1e9 },    { "sec", 1e9 },	{ "m", 60e9 },
				      { "min", 60e9 }, { "h", 3600e9 }, { "", unit_ns } };
	long double value;

	if (!parse_scaled(text, units, &value))
		return fail(error, "'%s' is not a duration; write it like 250ms or 1.5s", text);
	*ns = (uint64_t)roundl(value);
	return 0;
}

char *parse_trimmed(const char *text)
{
	const char *start = text + strspn(text, SPACES);
	int length = (int)strlen(start);

	while (length && strchr(SPACES, start[length - 1]))
		length--;
	return format_string("%.*s", length, start);
}
