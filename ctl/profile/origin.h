// SPDX-License-Identifier: GPL-2.0-only
// What a recording says of the machine that made it, and of itself. All zeros says nothing.
#pragma once

#include "base/pool.h"
#include "profile/build_id.h"

struct listed_id {
	struct build_id id;
	bool disputed; // several files had this path, as in containers
};

struct origin {
	bool live;     // this machine, now
	char *cpuid;   // "GenuineIntel,6,85,4"
	char *release; // of the kernel
	char *arch;
	char *directory;     // that holds the recording
	uint64_t written_ns; // when the recording last changed, if it is a file
	struct pool paths;
	VEC(struct listed_id) build_ids; // for each of `paths`

	uint64_t size, position; // in bytes, for showing progress
	bool cut;		 // it ends early; known once it has been read
	bool trace_skipped;	 // it holds a hardware trace, such as Intel PT
};

void origin_list_build_id(struct origin *origin, const char *path, struct build_id id);
// Empty unless the path alone settles it.
struct build_id origin_build_id(struct origin *origin, const char *path);
// Going by the release alone, for want of a build ID.
bool origin_is_this_kernel(const struct origin *origin);
bool origin_is_amd(const struct origin *origin);
void origin_free(struct origin *origin);
