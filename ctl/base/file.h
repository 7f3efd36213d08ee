// SPDX-License-Identifier: GPL-2.0-only
// Small reads of the files in which the kernel describes itself.
#pragma once

#include <stddef.h>

// The first line without its newline, for the caller to free; or NULL, with errno set.
char *file_first_line(const char *path);
// The number that the file starts with, or `otherwise`.
long file_number(const char *path, long otherwise);
// Opens a regular file for reading, or returns -1. A FIFO or a device is never opened.
int file_open_regular(const char *path);
// All of a regular file of at most `limit` bytes and then a NUL, for the caller to free; or NULL.
char *file_read(const char *path, size_t limit, size_t *size);
