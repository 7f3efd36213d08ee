// SPDX-License-Identifier: GPL-2.0-only
// Classifies, names and numbers mapped objects.
#include "profile/object.h"

#include <limits.h>
#include <stdio.h>

#define DELETED " (deleted)"

void objects_init(struct objects *objects)
{
	*objects = (struct objects){ 0 };
	objects_add(objects, &(struct object){ .path = "[unknown]", .name = "[unknown]" });
}

void objects_free(struct objects *objects)
{
	vec_free(&objects->all);
	pool_free(&objects->keys);
	pool_free(&objects->strings);
}

uint32_t objects_add(struct objects *objects, const struct object *object)
{
	struct object copy = *object;
	uint64_t key[6] = { object->kind, object->build_id.size ? 0 : object->inode };
	uint32_t index;

	copy.path = pool_string(&objects->strings, object->path);
	key[2] = (uintptr_t)copy.path;
	memcpy(&key[3], object->build_id.bytes, BUILD_ID_BYTES);
	index = pool_add(&objects->keys, key, sizeof(key));
	if (index == objects->all.count) {
		copy.name = pool_string(&objects->strings, object->name);
		if (object->anchor)
			copy.anchor = pool_string(&objects->strings, object->anchor);
		vec_push(&objects->all, copy);
	} else if (object->end) {
		objects->all.at[index].pid = object->pid;
		objects->all.at[index].start = object->start;
		objects->all.at[index].end = object->end;
	}
	return index;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

// Room for names that are not part of the record.
struct names {
	char path[PATH_MAX];
	char name[NAME_MAX];
};

static void describe_kernel(struct object *object, const struct mmap_record *map,
			    struct names *names)
{
	const char *file = last_component(map->path), *suffix = strstr(file, ".ko");

	if (starts_with(map->path, KERNEL_NAME) || (!suffix && file[0] != '[')) {
		object->kind = OBJECT_KERNEL;
		object->path = object->name = KERNEL_NAME;
		if (starts_with(map->path, KERNEL_NAME) && map->offset) {
			object->anchor = map->path + strlen(KERNEL_NAME);
			object->anchor_address = map->offset;
		}
		return;
	}
	object->kind = OBJECT_MODULE;
	if (!suffix)
		return;
	snprintf(names->name, sizeof(names->name), "[%.*s]", (int)(suffix - file), file);
	for (char *dash = names->name; (dash = strchr(dash, '-'));)
		*dash = '_';
	object->name = names->name;
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",	 "/dev/zero", "/anon_hugepage", "/SYSV",
					      "/memfd:", "[anon",     "[heap]",		"[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (starts_with(path, starts[i]))
			return true;
	}
	return !*path;
}

static void describe_user(struct object *object, const struct mmap_record *map, struct names *names)
{
	size_t length = strlen(map->path), tail = strlen(DELETED);

	if (is_anonymous(map->path) && map->executable && !map->build_id.size) {
		object->kind = OBJECT_JIT;
		snprintf(names->path, sizeof(names->path), "/tmp/perf-%d.map", map->pid);
		snprintf(names->name, sizeof(names->name), "[JIT] tid %d", map->pid);
		object->path = names->path;
		object->name = names->name;
	} else if (!strcmp(map->path, "[vdso]")) {
		object->kind = OBJECT_VDSO;
	} else if (map->path[0] == '/' && (map->build_id.size || !is_anonymous(map->path))) {
		object->kind = OBJECT_FILE;
		object->inode = map->inode;
		if (length > tail && !strcmp(map->path + length - tail, DELETED))
			length -= tail;
		snprintf(names->path, sizeof(names->path), "%.*s", (int)length, map->path);
		object->path = names->path;
		object->name = last_component(names->path);
	} else if (map->path[0] != '[') {
		object->path = object->name = "[anon]";
	}
}

uint32_t objects_add_mapped(struct objects *objects, const struct mmap_record *map,
			    struct origin *origin)
{
	struct object object = { .path = map->path, .name = map->path, .build_id = map->build_id };
	struct names names;

	if (map->kernel)
		describe_kernel(&object, map, &names);
	else
		describe_user(&object, map, &names);
	if (!object.build_id.size && origin->build_ids.count)
		object.build_id = origin_build_id(origin, object.path);
	if (map->executable) {
		object.pid = map->pid;
		object.start = map->start;
		object.end = map->start + map->size;
	}
	return objects_add(objects, &object);
}
