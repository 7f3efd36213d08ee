// SPDX-License-Identifier: GPL-2.0-only
// Keeps copies of the user's own binaries, within a limit.
#include "symbols/shelf.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define MAX_BINARY_BYTES (256 << 20)
#define MAX_SHELF_BYTES (1 << 30)

struct copy {
	char name[NAME_MAX + 1];
	uint64_t time, size;
};

char *shelf_path(const char *directory, const struct build_id *id)
{
	return format_string("%s/%s", directory, build_id_format(id).text);
}

static bool is_installed(const char *path)
{
	static const char *const places[] = { "/usr/", "/lib",	 "/bin/", "/sbin/",
					      "/opt/", "/snap/", "/nix/" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!strncmp(path, places[i], strlen(places[i])))
			return true;
	}
	return false;
}

static void make_directories(const char *directory)
{
	char *path = format_string("%s/", directory);

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	free(path);
}

// A copy appears whole or not at all.
static void copy_file(int from, off_t size, const char *path)
{
	char *partial = format_string("%s.XXXXXX", path);
	int to = mkostemp(partial, O_CLOEXEC);
	off_t done = 0;

	while (to >= 0 && done < size && sendfile(to, from, &done, size - done) > 0)
		continue;
	if (to >= 0 && (close(to) || done < size || rename(partial, path)))
		unlink(partial);
	free(partial);
}

// Returns whether the shelf may have grown.
static bool stock(const char *directory, int fd)
{
	struct build_id id;
	struct stat status;
	bool fresh;
	char *path;

	if (fstat(fd, &status) || status.st_uid != geteuid() || status.st_size > MAX_BINARY_BYTES)
		return false;
	id = build_id_of_file(fd);
	if (!id.size)
		return false;
	path = shelf_path(directory, &id);
	fresh = utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
	if (fresh) {
		make_directories(directory);
		copy_file(fd, status.st_size, path);
	}
	free(path);
	return fresh;
}

static int newest_first(const void *a, const void *b)
{
	const struct copy *x = a, *y = b;

	return THREE_WAY(y->time, x->time);
}

static bool is_copy(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return digits >= 16 && (!name[digits] || strlen(name + digits) == strlen(".XXXXXX"));
}

static void trim(const char *directory)
{
	DIR *folder = opendir(directory);
	VEC(struct copy) copies = { 0 };
	uint64_t total = 0;

	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		struct stat status;

		if (!is_copy(entry->d_name) ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		vec_push(&copies,
			 (struct copy){ "", timespec_ns(&status.st_mtim), status.st_size });
		stpcpy(copies.at[copies.count - 1].name, entry->d_name);
	}
	vec_sort(&copies, newest_first);
	vec_for_each(copy, &copies) {
		total += copy->size;
		if (total > MAX_SHELF_BYTES)
			unlinkat(dirfd(folder), copy->name, 0);
	}
	vec_free(&copies);
	closedir(folder);
}

void shelf_stock(const char *directory, const struct objects *objects)
{
	bool grown = false;

	vec_for_each(object, &objects->all) {
		bool wanted =
			object->kind == OBJECT_FILE && object->end && !is_installed(object->path);
		int fd = wanted ? file_open_regular(object->path) : -1;

		if (fd < 0)
			continue;
		grown |= stock(directory, fd);
		close(fd);
	}
	if (grown)
		trim(directory);
}
