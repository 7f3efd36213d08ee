// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's first process. It carries out /plan, which rig/boot.py writes, then serves the host.
 * A plan is a list of steps, each a verb and three arguments, all ending in NULs.
 */
#include "agent.h"
#include "port.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_PLAN (1 << 20)
#define PORT_TRIES 5000

static int make_folders(const char *path)
{
	char partial[PATH_MAX];

	for (size_t length = 1; length < sizeof(partial) && path[length - 1]; length++) {
		snprintf(partial, length + 1, "%s", path);
		if ((!path[length] || path[length] == '/') && mkdir(partial, 0755) &&
		    errno != EEXIST)
			return -1;
	}
	return 0;
}

static int write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_CREAT, 0644);

	return file < 0 || write(file, text, strlen(text)) < 0 || close(file);
}

static int load_module(const char *path)
{
	int file = open(path, O_RDONLY);

	return file < 0 || syscall(SYS_finit_module, file, "", 0) || close(file);
}

static int run(char *program, char *first, char *second)
{
	char *arguments[] = { program, first, *second ? second : NULL, NULL };
	int status;
	pid_t child;

	errno = posix_spawnp(&child, program, NULL, NULL, arguments, environ);
	return errno || waitpid(child, &status, 0) < 0 || status;
}

static int carry_out(const char *verb, char *a, char *b, char *c)
{
	if (strcmp(verb, "load") == 0)
		return load_module(a);
	if (strcmp(verb, "share") == 0)
		return make_folders(b) || mount(a, b, "9p", 0, c);
	if (strcmp(verb, "mount") == 0)
		return make_folders(b) || mount(a, b, a, 0, c);
	if (strcmp(verb, "bind") == 0)
		return make_folders(b) || mount(a, b, NULL, MS_BIND, NULL);
	if (strcmp(verb, "mkdir") == 0)
		return make_folders(a);
	if (strcmp(verb, "link") == 0)
		return symlink(a, b);
	if (strcmp(verb, "write") == 0)
		return write_file(a, b);
	if (strcmp(verb, "root") == 0)
		return chdir(a) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".");
	if (strcmp(verb, "cd") == 0)
		return chdir(a);
	if (strcmp(verb, "set") == 0)
		return setenv(a, b, 1);
	return run(a, b, c);
}

static void follow_plan(void)
{
	static char plan[MAX_PLAN];
	int file = open("/plan", O_RDONLY | O_CLOEXEC);
	ssize_t size = file < 0 ? -1 : read(file, plan, sizeof(plan) - 1);

	if (size < 0)
		err(1, "/plan");
	for (char *next = plan; next < plan + size;) {
		char *words[4];

		for (int i = 0; i < 4; i++, next += strlen(next) + 1)
			words[i] = next;
		if (carry_out(words[0], words[1], words[2], words[3]))
			errx(1, "%s %s %s failed%s%s", words[0], words[1], words[2],
			     errno ? ": " : "", errno ? strerror(errno) : "");
	}
}

static void start_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (ioctl(handle, SIOCSIFFLAGS, &request))
		err(1, "lo");
}

/* The port appears a moment after its driver has loaded. */
static int open_port(void)
{
	for (int i = 0; i < PORT_TRIES; i++) {
		glob_t found;
		int port = -1;

		if (glob("/dev/vport*", 0, NULL, &found) == 0)
			port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
		globfree(&found);
		if (port >= 0)
			return port;
		usleep(1000);
	}
	errx(1, "found no port to the host");
}

int main(void)
{
	int port;

	clearenv();
	follow_plan();
	start_loopback();
	port = open_port();
	ask_emulator(PORT_BOOTED, 0);
	agent_serve(port);
}
