// SPDX-License-Identifier: GPL-2.0-only
// Keeps root's hands off a folder that the user behind sudo controls.
#include "cmd/shelving.h"

#include <errno.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/user.h"
#include "symbols/shelf.h"

static char *find_directory(void)
{
	const struct passwd *user = user_behind_sudo();
	const char *chosen = getenv("PMUSCOPE_CACHE"), *cache = getenv("XDG_CACHE_HOME");
	const char *home = user ? user->pw_dir : getenv("HOME");

	if (chosen)
		return *chosen ? format_string("%s/binaries", chosen) : NULL;
	if (!user && cache && *cache == '/')
		return format_string("%s/pmuscope/binaries", cache);
	return home && *home == '/' ? format_string("%s/.cache/pmuscope/binaries", home) : NULL;
}

const char *shelving_directory(void)
{
	static char *directory;

	if (!directory)
		directory = find_directory();
	return directory;
}

void shelving_keep(const struct objects *objects)
{
	const char *directory = shelving_directory();
	const struct passwd *user = user_behind_sudo();
	pid_t child;

	if (directory && !user)
		shelf_stock(directory, objects);
	if (!directory || !user)
		return;
	child = fork();
	if (!child) {
		if (!initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) &&
		    !setuid(user->pw_uid))
			shelf_stock(directory, objects);
		_exit(0);
	}
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
}
