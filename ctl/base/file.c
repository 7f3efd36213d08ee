// SPDX-License-Identifier: GPL-2.0-only
// Small reads of /proc and /sys.
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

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

static bool is_regular(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode);
}

int file_open_regular(const char *path)
{
	// Merely opening some devices acts on them, so look first, and open what was looked at.
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	char again[32];

	if (handle < 0)
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	errno = EINVAL;
	if (is_regular(handle))
		fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT) // a chroot without /proc
		fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	close(handle);
	return fd;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
	VEC(char) text = { 0 };
	int fd = file_open_regular(path);
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		vec_reserve(&text, text.count + 4096);
		got = read(fd, text.at + text.count, text.room - text.count - 1);
		text.count += got > 0 ? got : 0;
	} while (got > 0 && text.count <= limit);
	close(fd);
	if (got) {
		vec_free(&text);
		return NULL;
	}
	text.at[text.count] = '\0';
	*size = text.count;
	return text.at;
}
