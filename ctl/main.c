// SPDX-License-Identifier: GPL-2.0-only
// Finds the subcommand, runs it and prints its error.
#include <locale.h>
#include <pmuscope/netlink.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

#include "cmd/commands.h"
#include "cmd/complete.h"

#define LIST_COMMAND(name) &name##_command,
static const struct command *const commands[] = { COMMANDS(LIST_COMMAND) NULL };

static void usage(FILE *out)
{
	fputs("Usage: pmuscope COMMAND [OPTIONS]\n\n"
	      "Shows why code is slow, from the CPU's own performance counters.\n\nCommands:\n",
	      out);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'pmuscope COMMAND --help' has the options and examples.\n", out);
}

static const struct command *find(const char *name, struct error *error)
{
	for (size_t i = 0; commands[i]; i++) {
		if (!strcasecmp(name, commands[i]->name))
			return commands[i];
	}
	error_set(error, "'%s' is not a command; 'pmuscope --help' lists them", name);
	return NULL;
}

static int run(int argc, char **argv, struct error *error)
{
	static void *options; // lives, with whatever its fields own, as long as the program
	bool help =
		!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");
	const struct command *command;
	int first = 0;

	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		puts("pmuscope " PMUSCOPE_RELEASE);
		return 0;
	}
	if (!strcmp(argv[0], "--complete")) {
		complete(commands, argc - 1, argv + 1);
		return 0;
	}
	if (help && argc == 1) {
		usage(stdout);
		return 0;
	}
	command = find(argv[help], error);
	if (!command)
		return -1;
	options = allocate(1, command->options_size);
	if (!help)
		first = options_parse(command, argc, argv, options, error);
	if (first > 0)
		return command->run(options, argv + first, error);
	if (!first)
		options_help(command, stdout);
	return first;
}

int main(int argc, char **argv)
{
	struct error error;
	int status;

	// Only the character set follows the locale: numbers must read the same to scripts
	// anywhere.
	setlocale(LC_CTYPE, "");
	// A closed pipe ends us quietly, even under a parent that ignores the signal.
	signal(SIGPIPE, SIG_DFL);
	// While this one is ignored, the kernel discards our children's exit statuses.
	signal(SIGCHLD, SIG_DFL);
	if (argc < 2) {
		usage(stderr);
		return EXIT_FAILURE;
	}
	status = run(argc - 1, argv + 1, &error);
	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = fail(&error, "cannot write to standard output: %m");
	if (status >= 0)
		return status;
	fprintf(stderr, "pmuscope: %s\n", error.text);
	return EXIT_FAILURE;
}
