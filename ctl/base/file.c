// SPDX-License-Identifier: GPL-2.0-only
// Small reads of /proc and /sys.
#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *file_first_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	if (!file)
		return NULL;
	length = getline(&line, &room, file);
	fclose(file);
	if (length < 0) {
		free(line);
		errno = ENODATA;
		return NULL;
	}
	line[strcspn(line, "\n")] = '\0';
	return line;
}

long file_number(const char *path, long otherwise)
{
	char *line = file_first_line(path), *end;
	long number;

	if (!line)
		return otherwise;
	number = strtol(line, &end, 10);
	if (end == line)
		number = otherwise;
	free(line);
	return number;
}
