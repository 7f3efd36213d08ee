// SPDX-License-Identifier: GPL-2.0-only
// Parses a command line, and prints help, from a command's option tables.
#include "cmd/options.h"

#include <getopt.h>
#include <string.h>

#include "base/clock.h"
#include "base/cpuset.h"
#include "base/parse.h"

#define FIRST_LONG_OPTION 256

int option_flag(void *field, const char *text, struct error *error)
{
	*(bool *)field = true;
	return 0;
}

int option_string(void *field, const char *text, struct error *error)
{
	*(const char **)field = text;
	return 0;
}

int option_strings(void *field, const char *text, struct error *error)
{
	vec_push((string_list *)field, text);
	return 0;
}

int option_count(void *field, const char *text, struct error *error)
{
	if (parse_count(text, field, error))
		return -1;
	return *(uint64_t *)field ? 0 : fail(error, "it must be 1 or more");
}

int option_milliseconds(void *field, const char *text, struct error *error)
{
	if (parse_duration(text, NS_PER_MS, field, error))
		return -1;
	return *(uint64_t *)field ? 0 : fail(error, "it must be longer than 0");
}

int option_cpus(void *field, const char *text, struct error *error)
{
	return cpuset_parse(field, text, error);
}

bool command_runs_another(const struct command *command)
{
	return command->operands && strstr(command->operands, "COMMAND");
}

size_t options_flatten(const struct command *command, struct option_spec specs[MAX_OPTIONS])
{
	size_t count = 0;

	specs[count++] =
		(struct option_spec){ .letter = 'h', .name = "help", .help = "show this help" };
	for (size_t i = 0; i < ARRAY_SIZE(command->groups) && command->groups[i].specs; i++) {
		for (const struct option_spec *spec = command->groups[i].specs; spec->name;
		     spec++) {
			if (count == MAX_OPTIONS)
				abort();
			specs[count] = *spec;
			specs[count++].offset += command->groups[i].offset;
		}
	}
	return count;
}

static int refuse(const struct command *command, int code, const char *word, struct error *error)
{
	char letter[] = { '-', (char)optopt, '\0' };

	if (optopt && optopt < FIRST_LONG_OPTION && strncmp(word, "--", 2) != 0)
		word = letter;
	return fail(error, "%s %s; see 'pmuscope %s --help'", word,
		    code == ':' ? "needs a value" : "is not an option here", command->name);
}

int options_parse(const struct command *command, int argc, char **argv, void *options,
		  struct error *error)
{
	struct option_spec specs[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 1] = { 0 };
	// A command to profile keeps its own options; other operands may stand among ours.
	bool runs_command = command_runs_another(command);
	char letters[2 * MAX_OPTIONS + 3] = "", *end = stpcpy(letters, runs_command ? "+:" : ":");
	size_t count = options_flatten(command, specs);
	int code;

	for (size_t i = 0; i < count; i++) {
		longs[i].name = specs[i].name;
		longs[i].has_arg = specs[i].value ? required_argument : no_argument;
		longs[i].val = specs[i].letter ? specs[i].letter : FIRST_LONG_OPTION + (int)i;
		if (specs[i].letter)
			*end++ = specs[i].letter;
		if (specs[i].letter && specs[i].value)
			*end++ = ':';
	}
	optind = 0;
	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		size_t i = 0;

		while (i < count && longs[i].val != code)
			i++;
		if (i == count)
			return refuse(command, code, argv[optind - 1], error);
		if (!specs[i].set)
			return 0;
		if (specs[i].set((char *)options + specs[i].offset, optarg, error))
			return fail(error, "--%s: %s", specs[i].name, error->text);
	}
	if (optind < argc && !command->operands)
		return fail(error, "unexpected '%s'; see 'pmuscope %s --help'", argv[optind],
			    command->name);
	return optind;
}

void options_help(const struct command *command, FILE *out)
{
	struct option_spec specs[MAX_OPTIONS];
	size_t count = options_flatten(command, specs);

	fprintf(out, "Usage: pmuscope %s [OPTIONS]%s%s\n\n%s.\n\nOptions:\n", command->name,
		command->operands ? " " : "", command->operands ? command->operands : "",
		command->summary);
	for (size_t i = 1; i <= count; i++) {
		const struct option_spec *spec = &specs[i % count];
		char letter[] = { '-', spec->letter, ',', '\0' }, name[64];

		snprintf(name, sizeof(name), "%s%s%s", spec->name, spec->value ? " " : "",
			 spec->value ?: "");
		fprintf(out, "  %3s --%-19s  %s\n", spec->letter ? letter : "", name, spec->help);
	}
	fputs("\nExamples:\n", out);
	for (const char *line = command->examples; *line; line += *line == '\n') {
		int length = (int)strcspn(line, "\n");

		fprintf(out, "  %.*s\n", length, line);
		line += length;
	}
}
