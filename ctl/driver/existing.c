// SPDX-License-Identifier: GPL-2.0-only
// Reads /proc. Processes come and go meanwhile, so what cannot be read is passed over.
#include "driver/existing.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MODULES_START UINT64_C(0xffffffffc0000000)

struct mapping_fields {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
};

struct kin {
	pid_t pid, parent;
};

// A record of fixed fields, a name and the trailer.
static void append(const struct description *into, uint32_t type, uint16_t misc, const void *fields,
		   size_t size, const char *name)
{
	size_t length = name ? strnlen(name, PATH_MAX - 1) : 0,
	       name_words = name ? length / 8 + 1 : 0;
	size_t words = 1 + size / 8 + name_words + sizeof(struct record_trailer) / 8;
	struct perf_event_header header = { type, misc, (uint16_t)(8 * words) };
	char *out;

	vec_reserve(into->records, into->records->count + words);
	out = memset(into->records->at + into->records->count, 0, header.size);
	into->records->count += words;
	out = mempcpy(mempcpy(out, &header, sizeof(header)), fields, size);
	if (name)
		memcpy(out, name,
		       length); // NOLINT(bugprone-not-null-terminated-result): zeroed above
	memcpy(out + 8 * name_words, &into->trailer, sizeof(into->trailer));
}

static FILE *open_proc(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

// The next entry that is a number, or 0.
static pid_t next_task(DIR *folder)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			return pid;
	}
	if (folder)
		closedir(folder);
	return 0;
}

static pid_t status_field(pid_t pid, const char *key)
{
	FILE *status = open_proc(pid, "status");
	char line[256];
	pid_t value = 0;

	while (status && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, key, strlen(key))) {
			value = (pid_t)strtol(line + strlen(key), NULL, 10);
			break;
		}
	}
	if (status)
		fclose(status);
	return value;
}

void existing_family(struct table *family, const pid_t *tasks, size_t count)
{
	VEC(struct kin) all = { 0 };
	DIR *proc = opendir("/proc");
	size_t before;

	for (pid_t pid; (pid = next_task(proc));) {
		if (pid != getpid())
			vec_push(&all, (struct kin){ pid, status_field(pid, "PPid:") });
	}
	for (size_t i = 0; i < count; i++)
		table_set(family, status_field(tasks[i], "Tgid:") ?: tasks[i], 0, 0);
	do {
		before = family->count;
		vec_for_each(process, &all) {
			if (table_find(family, process->parent, 0) != TABLE_NONE)
				table_set(family, process->pid, 0, 0);
		}
	} while (family->count != before);
	vec_free(&all);
}

static DIR *open_threads(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return opendir(path);
}

void existing_threads_of(pid_list *threads, pid_t pid)
{
	DIR *folder = open_threads(pid);

	for (pid_t tid; (tid = next_task(folder));)
		vec_push(threads, tid);
}

void existing_threads(pid_list *threads, const struct table *family)
{
	for (size_t i = 0; i < family->room; i++) {
		if (family->slots[i].stored)
			existing_threads_of(threads, (pid_t)family->slots[i].key);
	}
}

static void describe_threads(const struct description *into, pid_t pid)
{
	DIR *threads = open_threads(pid);

	for (pid_t tid; (tid = next_task(threads));) {
		FILE *file = open_proc(tid, "comm");
		uint32_t ids[] = { pid, tid };
		char name[64];
		size_t length = file ? fread(name, 1, sizeof(name), file) : 0;

		if (file)
			fclose(file);
		if (!length)
			continue;
		name[length - 1] = '\0';
		append(into, PERF_RECORD_COMM, 0, ids, sizeof(ids), name);
	}
}

static bool describe_mapping(const struct description *into, pid_t pid, char *line)
{
	struct mapping_fields fields = { .pid = pid, .tid = pid };
	char modes[5], *path;
	uint64_t end;
	int name = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &fields.start, &end, modes, &fields.offset, &fields.major, &fields.minor,
		   &fields.inode, &name) != 7)
		return true;
	// The vsyscall page is at a kernel address, which a user-only recording must not hold.
	if ((modes[2] != 'x' && !into->data) || (int64_t)fields.start < 0)
		return true;
	path = line + name;
	path[strcspn(path, "\n")] = '\0';
	fields.length = end - fields.start;
	fields.protection = (modes[0] == 'r' ? PROT_READ : 0) | (modes[1] == 'w' ? PROT_WRITE : 0) |
			    (modes[2] == 'x' ? PROT_EXEC : 0);
	fields.flags = modes[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	append(into, PERF_RECORD_MMAP2,
	       PERF_RECORD_MISC_USER | (modes[2] == 'x' ? 0 : PERF_RECORD_MISC_MMAP_DATA), &fields,
	       sizeof(fields), *path ? path : "//anon");
	return true;
}

// Calls `describe` on each line until it returns false.
static void each_line(FILE *file, const struct description *into, pid_t pid,
		      bool (*describe)(const struct description *, pid_t, char *))
{
	char *line = NULL;
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0 && describe(into, pid, line))
		continue;
	free(line);
	if (file)
		fclose(file);
}

void existing_processes(const struct description *into, const struct table *family)
{
	DIR *proc = opendir("/proc");

	for (pid_t pid; (pid = next_task(proc));) {
		if (family && table_find(family, pid, 0) == TABLE_NONE)
			continue;
		describe_threads(into, pid);
		each_line(open_proc(pid, "maps"), into, pid, describe_mapping);
	}
}

static void append_kernel_mapping(const struct description *into, uint64_t start, uint64_t length,
				  uint64_t offset, const char *name)
{
	struct mapping_fields fields = {
		.pid = -1, .start = start, .length = length, .offset = offset
	};

	// Zero is what a reader without the privilege is told.
	if (start)
		append(into, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &fields,
		       offsetof(struct mapping_fields, major), name);
}

// The text's start comes early in the list, and its end only after most of it.
static bool describe_text(const struct description *into, pid_t pid, char *line)
{
	char *rest;
	uint64_t start = strtoull(line, &rest, 16);

	if (strcmp(rest, " T _text\n") != 0)
		return true;
	append_kernel_mapping(into, start,
			      (start < MODULES_START ? MODULES_START : UINT64_MAX) - start, start,
			      "[kernel.kallsyms]_text");
	return false;
}

static bool describe_module(const struct description *into, pid_t pid, char *line)
{
	const char *address = strstr(line, " 0x");
	int length = (int)strcspn(line, " ");
	char name[80];

	snprintf(name, sizeof(name), "[%.*s]", length, line);
	if (address)
		append_kernel_mapping(into, strtoull(address, NULL, 16),
				      strtoull(line + length, NULL, 10), 0, name);
	return true;
}

void existing_kernel(const struct description *into)
{
	each_line(fopen("/proc/kallsyms", "re"), into, 0, describe_text);
	each_line(fopen("/proc/modules", "re"), into, 0, describe_module);
}
