// SPDX-License-Identifier: GPL-2.0-only
// Sets of CPU numbers.
#include "base/cpuset.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"

int cpuset_next(const struct cpuset *set, int cpu)
{
	for (; cpu < CPUSET_SIZE; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

int cpuset_count(const struct cpuset *set)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

// Reads a number and the spaces around it.
static bool take_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	*text += strspn(*text, " \t\r\n");
	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end + strspn(end, " \t\r\n");
	return true;
}

int cpuset_parse(struct cpuset *set, const char *text, struct error *error)
{
	struct cpuset parsed = { 0 };
	const char *at = text;

	do {
		unsigned long first, last;
		bool good = take_cpu(&at, &first);

		if (good && *at == '-') {
			at++;
			good = take_cpu(&at, &last);
		} else if (good) {
			last = first;
		}
		if (!good)
			return fail(error, "'%s' is not a CPU list; write it like 0-3,8", text);
		if (last >= CPUSET_SIZE)
			return fail(error, "'%s': CPU numbers end at %d", text, CPUSET_SIZE - 1);
		if (first > last)
			return fail(error, "'%s': put the lower CPU of a range first", text);
		while (first <= last)
			cpuset_add(&parsed, (int)first++);
		at += strspn(at, ", \t\r\n");
	} while (*at);
	*set = parsed;
	return 0;
}

int cpuset_read(struct cpuset *set, const char *path, struct error *error)
{
	char *line = file_first_line(path);
	int result;

	if (!line)
		return fail(error, "cannot read %s: %m", path);
	result = cpuset_parse(set, line, error);
	free(line);
	return result;
}

char *cpuset_format(const struct cpuset *set)
{
	char *text = copy_string("");

	for (int first = cpuset_next(set, 0), last; first >= 0;
	     first = cpuset_next(set, last + 1)) {
		const char *comma = *text ? "," : "";
		char *before = text;

		for (last = first; cpuset_has(set, last + 1);)
			last++;
		text = first == last ? format_string("%s%s%d", before, comma, first)
				     : format_string("%s%s%d-%d", before, comma, first, last);
		free(before);
	}
	return text;
}
