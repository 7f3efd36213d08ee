// SPDX-License-Identifier: GPL-2.0-only
// Keeps a recording's list of build IDs.
#include "profile/origin.h"

#include <sys/utsname.h>

static struct listed_id *entry_of(struct origin *origin, const char *path)
{
	uint32_t index = pool_add(&origin->paths, path, strlen(path));

	return vec_grow_to(&origin->build_ids, index);
}

void origin_list_build_id(struct origin *origin, const char *path, struct build_id id)
{
	struct listed_id *entry = entry_of(origin, path);

	entry->disputed |= *path == '/' && entry->id.size && !build_id_equal(&entry->id, &id);
	entry->id = id;
}

struct build_id origin_build_id(struct origin *origin, const char *path)
{
	const struct listed_id *entry = entry_of(origin, path);

	return entry->disputed ? (struct build_id){ 0 } : entry->id;
}

bool origin_is_this_kernel(const struct origin *origin)
{
	struct utsname system;

	return origin->live ||
	       (origin->release && !uname(&system) && !strcmp(origin->release, system.release));
}

bool origin_is_amd(const struct origin *origin)
{
	if (origin->live)
		return __builtin_cpu_is("amd");
	return origin->cpuid && (strstr(origin->cpuid, "AMD") || strstr(origin->cpuid, "Hygon"));
}

void origin_free(struct origin *origin)
{
	free(origin->cpuid);
	free(origin->release);
	free(origin->arch);
	free(origin->directory);
	pool_free(&origin->paths);
	vec_free(&origin->build_ids);
}
