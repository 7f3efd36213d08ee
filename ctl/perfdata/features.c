// SPDX-License-Identifier: GPL-2.0-only
// Describes this machine, the events and the binaries, as perf and the tools built on it expect.
#include "perfdata/features.h"

#include <cpuid.h>
#include <pmuscope/netlink.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/file.h"

#define NODES "/sys/devices/system/node"
#define STRING_ALIGN 64
#define MAX_TEXT_BYTES (4 << 20)

size_t blob_put(blob *out, const void *bytes, size_t size)
{
	size_t at = out->count;

	vec_reserve(out, at + size + 1);
	if (bytes)
		memcpy(out->at + at, bytes, size);
	else
		memset(out->at + at, 0, size);
	out->count += size;
	return at;
}

static void put_u32(blob *out, uint32_t number)
{
	blob_put(out, &number, sizeof(number));
}

static size_t padded_size(const char *text)
{
	return (strlen(text) / STRING_ALIGN + 1) * STRING_ALIGN;
}

static void put_padded(blob *out, const char *text)
{
	blob_put(out, text, strlen(text));
	blob_put(out, NULL, padded_size(text) - strlen(text));
}

static void put_string(blob *out, const char *text)
{
	put_u32(out, padded_size(text));
	put_padded(out, text);
}

size_t features_attr_size(const struct source *source)
{
	// This version is the first with the clock, which says how to read the times.
	size_t size = PERF_ATTR_SIZE_VER3;

	vec_for_each(event, &source->events) {
		for (size_t i = size; i < sizeof(event->attr); i++) {
			if (((const char *)&event->attr)[i])
				size = (i | 7) + 1;
		}
	}
	return size;
}

void features_put_attr(blob *out, const struct source_event *event, size_t attr_size)
{
	struct perf_event_attr attr = event->attr;

	attr.size = attr_size;
	blob_put(out, &attr, attr_size);
}

static void put_events(blob *out, const struct source *source)
{
	size_t attr_size = features_attr_size(source);

	put_u32(out, source->events.count);
	put_u32(out, attr_size);
	vec_for_each(event, &source->events) {
		features_put_attr(out, event, attr_size);
		put_u32(out, event->ids.count);
		put_string(out, event->name);
		blob_put(out, event->ids.at, 8 * event->ids.count);
	}
}

// Only if the path still leads to the file that was mapped.
static struct build_id build_id_on_disk(const struct object *object)
{
	struct build_id id = { 0 };
	int fd = file_open_regular(object->path);
	struct stat status;

	if (fd < 0)
		return id;
	if (!fstat(fd, &status) && status.st_ino == object->inode)
		id = build_id_of_file(fd);
	close(fd);
	return id;
}

static struct build_id find_build_id(const struct object *object)
{
	char module[64];

	if (object->build_id.size)
		return object->build_id;
	if (object->kind == OBJECT_FILE)
		return build_id_on_disk(object);
	if (object->kind == OBJECT_VDSO)
		return build_id_of_vdso();
	if (object->kind == OBJECT_KERNEL)
		return build_id_of_kernel(NULL);
	if (object->kind == OBJECT_MODULE && sscanf(object->name, "[%63[^]]", module) == 1)
		return build_id_of_kernel(module);
	return object->build_id;
}

void features_put_build_id(blob *out, const struct object *object, uint32_t record_type)
{
	bool kernel = object_in_kernel(object);
	struct build_id id = find_build_id(object);
	struct build_id_record record = { .pid = -1, .size = id.size };

	if (!id.size)
		return;
	record.header.type = record_type;
	record.header.misc =
		BUILD_ID_HAS_SIZE | (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	// Four more bytes make the size a multiple of eight.
	record.header.size = sizeof(record) + padded_size(object->path) + 4;
	memcpy(record.bytes, id.bytes, BUILD_ID_BYTES);
	blob_put(out, &record, sizeof(record));
	put_padded(out, object->path);
	put_u32(out, 0);
}

static void put_build_ids(blob *out, const struct objects *objects)
{
	vec_for_each(object, &objects->all) {
		if (object->end) // it was executable
			features_put_build_id(out, object, 0);
	}
}

static void put_cpu_name(blob *out)
{
	uint32_t words[13] = { 0 };
	const char *name = (const char *)words;

	for (unsigned int i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
			    &words[4 * i + 3]);
	put_string(out, name + strspn(name, " "));
}

static void put_cpuid(blob *out)
{
	uint32_t vendor[4] = { 0 }, signature, unused[3], family, model;
	char text[64];

	__cpuid(0, unused[0], vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused[0], unused[1], unused[2]);
	family = signature >> 8 & 0xf;
	model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0);
	family += family == 0xf ? signature >> 20 & 0xff : 0;
	snprintf(text, sizeof(text), "%s,%u,%u,%u", (char *)vendor, family, model, signature & 0xf);
	put_string(out, text);
}

static void put_command_line(blob *out)
{
	size_t size = 0;
	char *words = file_read("/proc/self/cmdline", MAX_TEXT_BYTES, &size);
	uint32_t count = 0;

	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		count++;
	put_u32(out, count);
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		put_string(out, words + at);
	free(words);
}

static uint64_t kilobytes_in(const char *meminfo, const char *key)
{
	const char *line = meminfo ? strstr(meminfo, key) : NULL;

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

// A kernel without NUMA has no files for its one node.
static void put_node(blob *out, int node, bool listed)
{
	char *list_path = format_string(NODES "/node%d/cpulist", node);
	char *memory_path = format_string(NODES "/node%d/meminfo", node);
	char *cpus = file_first_line(listed ? list_path : "/sys/devices/system/cpu/online");
	size_t size;
	char *meminfo = file_read(listed ? memory_path : "/proc/meminfo", MAX_TEXT_BYTES, &size);
	uint64_t memory[] = { kilobytes_in(meminfo, "MemTotal:"),
			      kilobytes_in(meminfo, "MemFree:") };

	put_u32(out, node);
	blob_put(out, memory, sizeof(memory));
	put_string(out, cpus ? cpus : "");
	free(meminfo);
	free(cpus);
	free(memory_path);
	free(list_path);
}

static void put_nodes(blob *out)
{
	struct cpuset nodes = { { 1 } };
	struct error ignored;
	bool listed = !cpuset_read(&nodes, NODES "/online", &ignored);

	put_u32(out, cpuset_count(&nodes));
	cpuset_for_each(node, &nodes)
		put_node(out, node, listed);
}

static void put_feature(blob *out, enum feature feature, const struct source *source,
			const struct objects *objects)
{
	struct utsname system;
	uint64_t kilobytes;

	uname(&system);
	switch (feature) {
	case FEATURE_BUILD_ID:
		return put_build_ids(out, objects);
	case FEATURE_HOSTNAME:
		return put_string(out, system.nodename);
	case FEATURE_OSRELEASE:
		return put_string(out, system.release);
	case FEATURE_VERSION:
		return put_string(out, "pmuscope " PMUSCOPE_RELEASE);
	case FEATURE_ARCH:
		return put_string(out, system.machine);
	case FEATURE_NRCPUS:
		put_u32(out, get_nprocs_conf());
		return put_u32(out, get_nprocs());
	case FEATURE_CPUDESC:
		return put_cpu_name(out);
	case FEATURE_CPUID:
		return put_cpuid(out);
	case FEATURE_TOTAL_MEM:
		kilobytes = (uint64_t)get_phys_pages() * getpagesize() / 1024;
		blob_put(out, &kilobytes, sizeof(kilobytes));
		return;
	case FEATURE_CMDLINE:
		return put_command_line(out);
	case FEATURE_EVENT_DESC:
		return put_events(out, source);
	case FEATURE_NUMA_TOPOLOGY:
		return put_nodes(out);
	default:
		return;
	}
}

uint64_t features_put(blob *out, uint64_t offset, const struct source *source,
		      const struct objects *objects)
{
	uint64_t bits = ((2U << FEATURE_EVENT_DESC) - (1U << FEATURE_BUILD_ID)) |
			1U << FEATURE_NUMA_TOPOLOGY;
	size_t entry;

	vec_for_each(event, &source->events) {
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			bits |= 1U << FEATURE_BRANCH_STACK;
	}
	entry = blob_put(out, NULL, __builtin_popcountll(bits) * sizeof(struct file_section));
	for (uint64_t rest = bits; rest; rest &= rest - 1, entry += sizeof(struct file_section)) {
		struct file_section section = { offset + out->count };

		put_feature(out, __builtin_ctzll(rest), source, objects);
		section.size = offset + out->count - section.offset;
		memcpy(out->at + entry, &section, sizeof(section));
	}
	return bits;
}
