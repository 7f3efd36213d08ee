// SPDX-License-Identifier: GPL-2.0-only
// We often run as root in a folder that others can write, so nothing here follows a link.
#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/user.h"

static bool is_free(const char *path)
{
	struct stat status;

	return lstat(path, &status) != 0;
}

// NAME goes to NAME.old, and what had that name to the first free of NAME.old.1, .2 and so on.
static int keep_earlier(struct output *output, struct error *error)
{
	char *old = format_string("%s.old", output->path), *older = NULL;
	int number = 0, result = 0;

	if (!is_free(old)) {
		do {
			free(older);
			older = format_string("%s.%d", old, ++number);
		} while (!is_free(older));
		result = rename(old, older);
	}
	output->earlier = old;
	output->older = older;
	if (!result && !rename(output->path, old))
		return 0;
	return fail(error, "cannot keep %s as %s: %m; name another file with -o", output->path,
		    old);
}

void output_hand_over(int fd)
{
	const struct passwd *user = user_behind_sudo();

	// Some file systems have no owners, and the file is as good there.
	if (user && fchown(fd, user->pw_uid, user->pw_gid))
		errno = 0;
}

int output_create(struct output *output, const char *path, struct error *error)
{
	struct stat status;

	*output = (struct output){ .fd = -1, .path = path };
	if (!lstat(path, &status)) {
		if (!S_ISREG(status.st_mode))
			return fail(error,
				    "%s is a link, folder or device; name a plain file with -o",
				    path);
		if (keep_earlier(output, error)) {
			output_undo(output);
			return -1;
		}
	}
	output->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0) {
		error_set(error, "cannot create %s: %m; name another file with -o", path);
		output_undo(output);
		return -1;
	}
	output_hand_over(output->fd);
	return 0;
}

static void forget_earlier(struct output *output)
{
	free(output->earlier);
	free(output->older);
	output->earlier = output->older = NULL;
}

int output_close(struct output *output, struct error *error)
{
	forget_earlier(output);
	return close(output->fd) ? fail(error, "cannot write %s: %m", output->path) : 0;
}

void output_undo(struct output *output)
{
	if (output->fd >= 0) {
		close(output->fd);
		unlink(output->path);
	}
	if (output->earlier && is_free(output->path))
		rename(output->earlier, output->path);
	if (output->earlier && output->older && is_free(output->earlier))
		rename(output->older, output->earlier);
	forget_earlier(output);
}
