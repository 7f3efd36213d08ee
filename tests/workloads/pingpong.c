// SPDX-License-Identifier: GPL-2.0-only
/*
 * Task switches. `pingpong TRIPS COMMAND...` runs COMMAND, and sends a byte there and back that
 * many times; COMMAND ends in a bare `pingpong`, which answers.
 */
#include "workload.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	ANSWERING_END = 9
};

int main(int argc, char **argv)
{
	char byte = 0;
	int ends[2], status;

	if (argc == 1) {
		while (read(ANSWERING_END, &byte, 1) == 1 && write(ANSWERING_END, &byte, 1) == 1)
			continue;
		return 0;
	}
	if (argc < 3 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		errx(2, "usage: pingpong TRIPS COMMAND...");
	if (!fork()) {
		dup2(ends[1], ANSWERING_END);
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	close(ends[1]);
	for (uint64_t left = iterations(2, argv); left; left--) {
		if (write(ends[0], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1)
			errx(1, "nobody answers");
	}
	close(ends[0]);
	return wait(&status) < 0 || status;
}
