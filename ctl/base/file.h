// SPDX-License-Identifier: GPL-2.0-only
// Small reads of the files in which the kernel describes itself.
#pragma once

// The first line without its newline, for the caller to free; or NULL, with errno set.
char *file_first_line(const char *path);
// The number that the file starts with, or `otherwise`.
long file_number(const char *path, long otherwise);
