// SPDX-License-Identifier: GPL-2.0-only
// Commands and their options as tables, which drive parsing, help and completion.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/error.h"

#define MAX_OPTIONS 64

struct option_spec {
	char letter;	   // or 0
	const char *name;  // NULL ends a table
	const char *value; // its name in the help, or NULL for a flag
	const char *help;  // completion offers those of its words that `set` accepts
	int (*set)(void *field, const char *text, struct error *error);
	size_t offset;
};

// A table, and where the struct that its offsets refer to lies in the command's options.
struct option_group {
	const struct option_spec *specs;
	size_t offset;
};

struct command {
	const char *name;
	const char *summary;
	const char *operands; // such as "[-- COMMAND...]"; NULL refuses any
	const char *examples; // lines
	struct option_group groups[8];
	size_t options_size;
	// `options` starts zeroed and `operands` ends with NULL. Returns the exit status, or -1.
	int (*run)(void *options, char **operands, struct error *error);
};

typedef VEC(const char *) string_list;

int option_flag(void *field, const char *text, struct error *error);	     // bool
int option_string(void *field, const char *text, struct error *error);	     // const char *
int option_strings(void *field, const char *text, struct error *error);	     // string_list
int option_count(void *field, const char *text, struct error *error);	     // uint64_t, above 0
int option_milliseconds(void *field, const char *text, struct error *error); // uint64_t, in ns
int option_cpus(void *field, const char *text, struct error *error);	     // struct cpuset

bool command_runs_another(const struct command *command);
// Joins the groups into one list whose offsets refer to the command's options. Help comes first.
size_t options_flatten(const struct command *command, struct option_spec specs[MAX_OPTIONS]);
// Fills `options` and returns the index of the first operand, 0 if help was asked for, or -1.
int options_parse(const struct command *command, int argc, char **argv, void *options,
		  struct error *error);
void options_help(const struct command *command, FILE *out);
