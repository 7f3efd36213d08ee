// SPDX-License-Identifier: GPL-2.0-only
// Runs the command to profile.
#include "cmd/child.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/user.h"

static int become(const struct passwd *user)
{
	return initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) ||
	       setuid(user->pw_uid) || setenv("HOME", user->pw_dir, 1) ||
	       setenv("USER", user->pw_name, 1) || setenv("LOGNAME", user->pw_name, 1);
}

static _Noreturn void run(int channel, char **command, const sigset_t *signals, bool keep_root)
{
	const struct passwd *user = keep_root ? NULL : user_behind_sudo();
	int cause = user && become(user) ? errno : 0;
	char go;

	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, signals, NULL);
		if (!cause)
			execvp(command[0], command);
		cause = cause ?: errno;
		send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(127);
}

int child_fork(struct child *child, char **command, const sigset_t *signals, bool keep_root,
	       bool output_to_stderr, struct error *error)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(error, "cannot start %s: %m", command[0]);
	fflush(NULL);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run(ends[1], command, signals, keep_root);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail(error, "cannot start %s: %m", command[0]);
	}
	*child = (struct child){ pid, ends[0], command[0] };
	return 0;
}

int child_release(struct child *child, struct error *error)
{
	int cause;

	send(child->channel, "", 1, MSG_NOSIGNAL);
	if (read(child->channel, &cause, sizeof(cause)) != sizeof(cause))
		return 0;
	return fail(error, "cannot run %s: %s%s", child->name, strerror(cause),
		    cause == ENOENT && !strchr(child->name, '/')
			    ? "; if it is in this folder, put ./ before it"
			    : "");
}

int child_finish(struct child *child, int signal)
{
	int status = 0;

	if (!child->pid)
		return 0;
	close(child->channel);
	if (!waitpid(child->pid, &status, WNOHANG)) {
		kill(child->pid, signal ?: SIGTERM);
		waitpid(child->pid, &status, 0);
		signal = signal ?: SIGTERM;
	}
	child->pid = 0;
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return WTERMSIG(status) == signal ? 0 : 128 + WTERMSIG(status);
}
