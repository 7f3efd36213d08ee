// SPDX-License-Identifier: GPL-2.0-only
// Writes each interval's metrics beside the file, and renames them over it.
#include "cmd/publisher.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/output.h"

// It is replaced for good, where other outputs keep the earlier file.
static bool may_replace(const char *path)
{
	char start[sizeof(PROMETHEUS_START) - 1];
	struct stat status;
	bool ours;
	int fd;

	if (lstat(path, &status))
		return true;
	if (!S_ISREG(status.st_mode))
		return false;
	fd = file_open_regular(path);
	ours = fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, PROMETHEUS_START, sizeof(start));
	if (fd >= 0)
		close(fd);
	return ours || !status.st_size;
}

// Only names that end in .prom are collected, so the draft never is. Its name is to be freed.
static FILE *open_draft(const char *path, char **name, struct error *error)
{
	FILE *draft = NULL;
	int fd;

	*name = format_string("%s.XXXXXX", path);
	fd = mkostemp(*name, O_CLOEXEC);
	// The collector runs as another user.
	if (fd >= 0 && !fchmod(fd, 0644))
		draft = fdopen(fd, "w");
	if (draft) {
		output_hand_over(fd);
		return draft;
	}
	error_set(
		error,
		"cannot write %s: %m; use the folder of node_exporter's --collector.textfile.directory",
		path);
	if (fd >= 0) {
		close(fd);
		unlink(*name);
	}
	return NULL;
}

int publisher_open(struct publisher *publisher, const char *path, struct error *error)
{
	char *name;
	FILE *draft;

	*publisher = (struct publisher){ path };
	if (fnmatch("*.prom", path, 0))
		return fail(error, "node_exporter would not read %s; end the name in .prom", path);
	if (!may_replace(path))
		return fail(error,
			    "%s is not a plain file of our metrics; remove it, or name another",
			    path);
	draft = open_draft(path, &name, error);
	if (draft) {
		fclose(draft);
		unlink(name);
	}
	free(name);
	return draft ? 0 : -1;
}

int publisher_write(struct publisher *publisher, const struct counts *counts, struct error *error)
{
	char *name;
	FILE *draft = open_draft(publisher->path, &name, error);
	int result = draft ? 0 : -1;

	if (draft) {
		prometheus_print(draft, &publisher->state, counts);
		result = ferror(draft);
		if (fclose(draft) || result || rename(name, publisher->path)) {
			result =
				fail(error, "cannot write %s: %m; it keeps the last whole interval",
				     publisher->path);
			unlink(name);
		}
	}
	publisher->published = true;
	free(name);
	return result;
}

void publisher_close(struct publisher *publisher)
{
	prometheus_free(&publisher->state);
}
