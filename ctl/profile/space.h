// SPDX-License-Identifier: GPL-2.0-only
// An address space. Forked processes share one until either changes it; NULL is an empty one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; // an address plus this is the offset into the object
	uint32_t object;
	bool executable;
};

struct space {
	struct {
		struct mapping *at;
		size_t count;
	} mappings; // sorted and disjoint
	// With room at both ends, as programs map downwards as often as upwards.
	struct mapping *storage, *storage_end;
	uint32_t version; // names these contents
	uint32_t users;
};

// The mapping replaces whatever it overlaps. `version` must be new.
void space_map(struct space **space, const struct mapping *mapping, uint32_t version);
const struct mapping *space_find(const struct space *space, uint64_t address);
struct space *space_share(struct space *space);
void space_release(struct space *space);

// Never 0.
static inline uint32_t space_version(const struct space *space)
{
	return space ? space->version : UINT32_MAX;
}
