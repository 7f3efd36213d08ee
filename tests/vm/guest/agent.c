// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs one command at a time. Each message is a type byte, a 32-bit length and that many bytes;
 * rig/link.py is the other end.
 */
#include "agent.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

enum {
	/* From the host. */
	RUN = 'r',    /* the arguments, each ending in a NUL */
	WINDOW = 'w', /* struct winsize; before RUN, it asks for a terminal */
	INPUT = 'i',  /* each waits for MORE_INPUT; empty at the end, or before RUN for none */
	KILL_ALL = 'k',
	/* To the host. */
	READY = 'R',
	MORE_INPUT = 'I',
	OUTPUT = 'O',
	ERRORS = 'E',
	EXITED = 'X', /* one byte, as a shell would report it */
};

#define MAX_MESSAGE (1 << 20)
#define MAX_OUTPUT 32000
#define MAX_ARGUMENTS 65536

struct message {
	uint8_t type;
	uint32_t length;
	char data[MAX_MESSAGE];
} __attribute__((packed));

#define HEADER_SIZE 5

static int host;
static struct {
	pid_t pid;
	int input, output, errors; /* -1 once closed */
	bool terminal;
	bool no_input;
	struct winsize window;
} job = { .input = -1, .output = -1, .errors = -1 };
static struct message pending_input;
static size_t input_written;

static void transfer(void *data, size_t size, bool writing)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = writing ? write(host, (char *)data + done, size - done)
					: read(host, (char *)data + done, size - done);

		if (count <= 0)
			errx(1, "the host has gone");
		done += count;
	}
}

static struct message reply;

static void send_reply(uint8_t type, size_t length)
{
	reply.type = type;
	reply.length = length;
	transfer(&reply, HEADER_SIZE + length, true);
}

static void shut(int *file)
{
	if (*file >= 0)
		close(*file);
	*file = -1;
}

static void execute(struct message *request)
{
	static char *arguments[MAX_ARGUMENTS + 1];
	size_t count = 0;
	sigset_t none;

	for (size_t at = 0; at < request->length && count < MAX_ARGUMENTS;
	     at += strlen(request->data + at) + 1)
		arguments[count++] = request->data + at;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (count)
		execvp(arguments[0], arguments);
	err(errno == ENOENT ? 127 : 126, "%s", request->data);
}

static void start(struct message *request)
{
	int input[2], output[2], errors[2];

	if (pipe2(errors, O_CLOEXEC) ||
	    (job.terminal ? openpty(&output[0], &output[1], NULL, NULL, &job.window)
			  : pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC)))
		err(1, "cannot make the command's streams");
	if (job.terminal) {
		input[0] = dup(output[1]);
		input[1] = dup(output[0]);
	}
	if (job.no_input && !job.terminal) {
		close(input[0]);
		input[0] = open("/dev/null", O_RDONLY);
	}
	job.pid = fork();
	if (job.pid == 0) {
		setsid();
		if (job.terminal)
			login_tty(output[1]);
		else if (dup2(input[0], 0) < 0 || dup2(output[1], 1) < 0 || dup2(errors[1], 2) < 0)
			_exit(126);
		closefrom(3);
		execute(request);
	}
	close(input[0]);
	close(output[1]);
	close(errors[1]);
	fcntl(job.input = input[1], F_SETFL, O_NONBLOCK);
	fcntl(job.output = output[0], F_SETFL, O_NONBLOCK);
	fcntl(job.errors = errors[0], F_SETFL, O_NONBLOCK);
}

/* Returns how much it passed on. */
static ssize_t forward(int *file, uint8_t type)
{
	ssize_t count = *file < 0 ? 0 : read(*file, reply.data, MAX_OUTPUT);

	if (count > 0)
		send_reply(type, count);
	else if (count == 0 || errno != EAGAIN)
		shut(file);
	return count;
}

static void feed(void)
{
	ssize_t count = write(job.input, pending_input.data + input_written,
			      pending_input.length - input_written);

	if (count < 0 && errno != EAGAIN)
		shut(&job.input);
	input_written += count > 0 ? count : 0;
	if (input_written == pending_input.length)
		send_reply(MORE_INPUT, 0);
}

/* What the command left running may go on writing for ever, so only a pipe's worth is passed on. */
static void drain(int *file, uint8_t type)
{
	for (ssize_t total = 0, count = 1; count > 0 && total < MAX_MESSAGE; total += count)
		count = forward(file, type);
	shut(file);
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	int status;

	if (read(signals, &info, sizeof(info)) < 0)
		err(1, "signalfd");
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid != job.pid)
			continue;
		drain(&job.output, OUTPUT);
		drain(&job.errors, ERRORS);
		shut(&job.input);
		job.pid = 0;
		job.terminal = job.no_input = false;
		input_written = pending_input.length = 0;
		sync();
		reply.data[0] =
			(char)(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
		send_reply(EXITED, 1);
	}
}

static void handle_request(void)
{
	static struct message request;

	transfer(&request, HEADER_SIZE, false);
	if (request.length > MAX_MESSAGE)
		errx(1, "the host's message is too long");
	transfer(request.data, request.length, false);
	if (request.type == RUN) {
		start(&request);
	} else if (request.type == WINDOW) {
		memcpy(&job.window, request.data, sizeof(job.window));
		job.terminal = true;
		ioctl(job.output, TIOCSWINSZ, &job.window);
	} else if (request.type == INPUT && !request.length) {
		job.no_input = !job.pid;
		shut(&job.input);
	} else if (request.type == INPUT && job.input >= 0) {
		memcpy(&pending_input, &request, HEADER_SIZE + request.length);
		input_written = 0;
	} else if (request.type == KILL_ALL) {
		kill(-1, SIGKILL);
		while (wait(NULL) > 0)
			;
		send_reply(READY, 0);
	}
}

void agent_serve(int port)
{
	sigset_t blocked;
	int signals;

	host = port;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	send_reply(READY, 0);
	for (;;) {
		struct pollfd files[] = {
			{ host, POLLIN },
			{ signals, POLLIN },
			{ job.output, POLLIN },
			{ job.errors, POLLIN },
			{ input_written < pending_input.length ? job.input : -1, POLLOUT },
		};

		poll(files, sizeof(files) / sizeof(files[0]), -1);
		if (files[4].revents)
			feed();
		if (files[2].revents)
			forward(&job.output, OUTPUT);
		if (files[3].revents)
			forward(&job.errors, ERRORS);
		if (files[1].revents)
			reap(signals);
		if (files[0].revents)
			handle_request();
	}
}
