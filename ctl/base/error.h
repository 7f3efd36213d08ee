// SPDX-License-Identifier: GPL-2.0-only
// Errors travel up as text that names the cause and the cure; only commands print them.
#pragma once

struct error {
	char text[1024];
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Sets the error and yields -1. The arguments may include the error's own text; %m works.
#define fail(error, ...) (error_set(error, __VA_ARGS__), -1)
