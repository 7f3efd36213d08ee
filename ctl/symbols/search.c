// SPDX-License-Identifier: GPL-2.0-only
// Tries the places where a binary may be, and accepts only one that is known to be right.
#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/shelf.h"

#define DEBUG_ROOT "/usr/lib/debug"

// A file must have the build ID if there is one, or else meet each other term that is not 0.
struct search {
	struct build_id id;
	uint64_t inode;
	uint64_t older_than_ns;
	uint32_t crc;
	struct elf_file found;
};

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->path);
	*file = (struct elf_file){ 0 };
}

static bool matches(const struct search *search, Elf *elf, const struct stat *status)
{
	struct build_id id = build_id_of_elf(elf);
	const char *bytes;
	size_t size;

	if (search->id.size)
		return build_id_equal(&id, &search->id);
	if (search->crc) {
		bytes = elf_rawfile(elf, &size);
		return bytes && crc32_z(0, (const Bytef *)bytes, size) == search->crc;
	}
	return (!search->inode || status->st_ino == search->inode) &&
	       (!search->older_than_ns || timespec_ns(&status->st_mtim) <= search->older_than_ns);
}

// Takes over `path`, and does nothing else once the search has succeeded.
static enum whereabouts try_path(struct search *search, char *path)
{
	int fd = search->found.elf ? -1 : file_open_regular(path);
	enum whereabouts result = errno == EACCES ? BINARY_DENIED : BINARY_MISSING;
	struct stat status;
	Elf *elf;

	if (fd >= 0) {
		elf_version(EV_CURRENT);
		// Files in /proc have no size, and reading some of them takes their contents away.
		elf = !fstat(fd, &status) && status.st_size ? elf_begin(fd, ELF_C_READ_MMAP, NULL)
							    : NULL;
		result = BINARY_REPLACED;
		if (elf_kind(elf) == ELF_K_ELF && matches(search, elf, &status) &&
		    !elf_cntl(elf, ELF_C_FDREAD)) {
			search->found = (struct elf_file){ elf, copy_string(path) };
			result = BINARY_FOUND;
		} else {
			elf_end(elf);
		}
		close(fd);
	}
	free(path);
	return result;
}

static char *by_build_id(const char *root, const struct build_id *id, const char *ending)
{
	struct build_id_text hex = build_id_format(id);

	return format_string("%s/.build-id/%.2s/%s%s", root, hex.text, hex.text + 2, ending);
}

char *search_cache_path(const struct build_id *id, const char *name)
{
	const char *home = getenv("HOME");
	char *root = format_string("%s/.debug", home ? home : "");
	char *ending = format_string("/%s", name), *path = by_build_id(root, id, ending);

	free(ending);
	free(root);
	return path;
}

static void try_debug_roots(struct search *search, const struct symbol_paths *paths)
{
	if (!search->id.size)
		return;
	if (paths->directory)
		try_path(search, by_build_id(paths->directory, &search->id, ".debug"));
	try_path(search, by_build_id(DEBUG_ROOT, &search->id, ".debug"));
	try_path(search, search_cache_path(&search->id, "debug"));
}

static struct elf_file search_vdso(const struct object *object, const struct origin *origin)
{
	struct search search = { object->build_id };
	struct build_id ours = build_id_of_vdso();
	size_t size;
	const char *image = vdso_image(&size);

	// A 32-bit process has a vDSO of its own.
	if (search.id.size ? !build_id_equal(&ours, &search.id)
			   : !origin_is_this_kernel(origin) || object->end <= UINT32_MAX) {
		if (search.id.size)
			try_path(&search, search_cache_path(&search.id, "vdso"));
		return search.found;
	}
	return (struct elf_file){ image ? elf_memory((char *)image, size) : NULL,
				  copy_string(object->path) };
}

// While the process lives, these reach deleted files and those inside containers.
static void try_process(struct search *search, const struct object *object)
{
	if (search->found.elf || (!search->id.size && !search->inode))
		return;
	try_path(search, format_string("/proc/%d/root%s", object->pid, object->path));
	try_path(search, format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, object->pid,
				       object->start, object->end));
	try_path(search, format_string("/proc/%d/exe", object->pid));
	search->found.pid = search->found.elf ? object->pid : 0;
}

static void try_copies(struct search *search, const struct object *object,
		       const struct origin *origin, const char *shelf)
{
	if (!search->id.size)
		return;
	if (shelf)
		try_path(search, shelf_path(shelf, &search->id));
	if (origin->directory)
		try_path(search, format_string("%s/%s", origin->directory, object->name));
	try_path(search, search_cache_path(&search->id, "elf"));
}

struct elf_file search_binary(const struct object *object, const struct origin *origin,
			      const struct symbol_paths *paths, enum whereabouts *whereabouts)
{
	struct search search = { object->build_id };
	enum whereabouts at_path;

	*whereabouts = BINARY_ELSEWHERE;
	if (object->kind == OBJECT_VDSO)
		return search_vdso(object, origin);
	// Without a build ID, the user's word is all there is to go by.
	if (paths->directory) {
		try_path(&search, format_string("%s%s", paths->directory, object->path));
		try_path(&search, format_string("%s/%s", paths->directory, object->name));
	}
	search.inode = object->inode;
	search.older_than_ns = origin->written_ns;
	at_path = try_path(&search, copy_string(object->path));
	try_process(&search, object);
	*whereabouts = search.found.elf ? BINARY_FOUND : at_path;
	try_copies(&search, object, origin, paths->shelf);
	return search.found;
}

// 0 if it cannot be told.
static ino_t mount_namespace(int32_t pid)
{
	char *path = format_string("/proc/%d/ns/mnt", pid);
	struct stat status;
	ino_t number = stat(path, &status) ? 0 : status.st_ino;

	free(path);
	return number;
}

struct elf_file search_containers(const struct object *object, const struct tasks *tasks)
{
	struct search search = { object->build_id };
	struct table tried = { 0 };

	if (object->kind != OBJECT_FILE || !search.id.size)
		return search.found;
	table_set(&tried, mount_namespace(getpid()), 0, 0);
	vec_for_each(task, &tasks->all) {
		ino_t number =
			task->exit || task->pid != task->tid ? 0 : mount_namespace(task->pid);

		if (!number || table_find(&tried, number, 0) != TABLE_NONE)
			continue;
		table_set(&tried, number, 0, 0);
		if (try_path(&search, format_string("/proc/%d/root%s", task->pid, object->path)) ==
		    BINARY_FOUND) {
			search.found.pid = task->pid;
			break;
		}
	}
	table_free(&tried);
	return search.found;
}

struct elf_file search_vmlinux(const struct build_id *id, const char *release,
			       const struct symbol_paths *paths)
{
	struct search search = { *id };

	if (paths->directory)
		try_path(&search, format_string("%s/vmlinux", paths->directory));
	try_debug_roots(&search, paths);
	if (id->size && release) {
		try_path(&search, format_string(DEBUG_ROOT "/boot/vmlinux-%s", release));
		try_path(&search, format_string("/lib/modules/%s/build/vmlinux", release));
	}
	return search.found;
}

static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

struct elf_file search_debug_file(const struct object *object, const struct elf_file *binary,
				  const struct symbol_paths *paths)
{
	struct search search = { build_id_of_elf(binary->elf) };
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &search.crc), *path = binary->path;

	try_debug_roots(&search, paths);
	if (binary->pid && search.id.size) {
		char *root = format_string("/proc/%d/root" DEBUG_ROOT, binary->pid);

		try_path(&search, by_build_id(root, &search.id, ".debug"));
		free(root);
	}
	if (!link || (!search.id.size && !search.crc))
		return search.found;
	try_path(&search, format_string("%.*s%s", directory_length(path), path, link));
	try_path(&search, format_string("%.*s.debug/%s", directory_length(path), path, link));
	path = object->path;
	try_path(&search, format_string(DEBUG_ROOT "%.*s%s", directory_length(path), path, link));
	if (paths->directory)
		try_path(&search, format_string("%s/%s", paths->directory, link));
	return search.found;
}

struct elf_file search_shared_debug_file(const struct elf_file *debug, const char *link,
					 const struct build_id *id)
{
	struct search search = { *id };
	char *real = realpath(debug->path, NULL);

	try_debug_roots(&search, &(struct symbol_paths){ 0 });
	if (real)
		try_path(&search, format_string("%.*s%s", *link == '/' ? 0 : directory_length(real),
						real, link));
	free(real);
	return search.found;
}
