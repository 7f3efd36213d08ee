// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command and prints what the emulator itself counted, on all CPUs, meanwhile. */
#include "port.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const names[TALLIES] = {
	"user", "kernel", "nmi", "msr_accesses", "nmis", "rdpmcs", "overflows", "lost_sites",
};

static void read_tallies(uint64_t *tallies)
{
	for (int i = 0; i < TALLIES; i++)
		tallies[i] = ask_emulator(PORT_TALLY, i);
}

static int run(char **command)
{
	int status;
	pid_t child;

	errno = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	if (errno)
		err(127, "%s", command[0]);
	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void print_sites(void)
{
	static const char *const kinds[] = { [SITE_CONDITIONAL] = "conditional",
					     [SITE_INDIRECT] = "indirect",
					     [SITE_RETURN] = "return" };
	const char *separator = "";

	printf(", \"sites\": [");
	for (int i = 0; i < MAX_SITES; i++) {
		uint64_t address = ask_emulator(PORT_SITE_ADDRESS, i);

		if (!address)
			continue;
		printf("%s{\"address\": %" PRIu64 ", \"executed\": %" PRIu64
		       ", \"mispredicted\": %" PRIu64 ", \"taken\": %" PRIu64 ", \"kind\": \"%s\"}",
		       separator, address, ask_emulator(PORT_SITE_EXECUTED, i),
		       ask_emulator(PORT_SITE_MISPREDICTED, i), ask_emulator(PORT_SITE_TAKEN, i),
		       kinds[ask_emulator(PORT_SITE_KIND, i)]);
		separator = ", ";
	}
	printf("]");
}

int main(int argc, char **argv)
{
	bool sites = argc > 1 && strcmp(argv[1], "--sites") == 0;
	char **command = argv + 1 + sites;
	uint64_t before[TALLIES], after[TALLIES];
	int status;

	command += *command && strcmp(*command, "--") == 0;
	if (!*command || **command == '-')
		errx(2, "usage: pmu-meter [--sites] COMMAND...");
	if (sites)
		ask_emulator(PORT_RESET_SITES, 0);
	read_tallies(before);
	status = run(command);
	read_tallies(after);
	/* The command may have left a line unfinished. */
	printf("\n{");
	for (int i = 0; i < (sites ? TALLIES : TALLY_LOST_SITES); i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "", names[i], after[i] - before[i]);
	if (sites)
		print_sites();
	printf("}\n");
	return status;
}
