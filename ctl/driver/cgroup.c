// SPDX-License-Identifier: GPL-2.0-only
// Searches the unified hierarchy.
#include "driver/cgroup.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"

struct matches {
	char *first, *second;
};

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *path = NULL;

	for (const struct mntent *mount; mounts && !path && (mount = getmntent(mounts));) {
		if (!strcmp(mount->mnt_type, "cgroup2"))
			path = copy_string(mount->mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

static int open_group(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), moved = -1;
	struct statfs system;

	if (fd < 0)
		return -1;
	if (!fstatfs(fd, &system) && system.f_type == CGROUP2_SUPER_MAGIC)
		moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

// A whole name beats a part of one. What lies below a match belongs to it, and is no second.
static struct matches search(char *mount, const char *name, bool whole)
{
	FTS *tree =
		fts_open((char *[]){ mount, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct matches found = { 0 };

	for (FTSENT *entry; tree && !found.second && (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D || entry->fts_level == FTS_ROOTLEVEL ||
		    (whole ? strcasecmp(entry->fts_name, name) != 0
			   : !strcasestr(entry->fts_name, name)))
			continue;
		*(found.first ? &found.second : &found.first) = copy_string(entry->fts_path);
		fts_set(tree, entry, FTS_SKIP);
	}
	if (tree)
		fts_close(tree);
	return found;
}

static int open_by_name(char *mount, const char *name, struct error *error)
{
	struct matches found = search(mount, name, true);
	int fd;

	if (!found.first)
		found = search(mount, name, false);
	fd = found.first && !found.second ? open_group(found.first) : -1;
	if (found.second)
		error_set(error, "'%s' fits both %s and %s; give the path", name, found.first,
			  found.second);
	else if (fd < 0)
		error_set(error, "no cgroup under %s is called '%s'; /proc/PID/cgroup has the path",
			  mount, name);
	free(found.first);
	free(found.second);
	return fd;
}

int cgroup_open(const char *name, struct error *error)
{
	char *mount = find_mount(), *path;
	int fd;

	if (!mount)
		return fail(error, "cgroup version 2 is not mounted; use -p");
	if (!strncmp(name, "0::", 3))
		name += 3;
	path = format_string("%s/%s", mount, name);
	fd = *name == '/' ? open_group(name) : -1;
	if (fd < 0)
		fd = open_group(path);
	if (fd < 0)
		fd = open_by_name(mount, name, error);
	free(path);
	free(mount);
	return fd;
}
