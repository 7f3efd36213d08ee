// SPDX-License-Identifier: GPL-2.0-only
// Whether threads fight over a cache line, and whether they need to.
#pragma once

#include "analysis/memory.h"
#include "symbols/update.h"

enum sharing {
	SHARING_NONE,
	SHARING_TRUE = 1,  // one writes the very bytes that another uses
	SHARING_FALSE = 2, // they use different bytes
	SHARING_BOTH = SHARING_TRUE | SHARING_FALSE,
};

// A touch, with what its instruction says of it.
struct line_access {
	const struct touch *touch;
	const struct actor *actor;
	unsigned int size; // 0 if the code could not be read
	enum update update;
	bool writes;
	bool locked;
	bool shared;	// some thread writes its bytes while another uses them
	bool bystander; // it suffers from writes to other bytes, or makes others suffer
	char *name;	// of the data, or NULL
};

typedef VEC(struct line_access) access_list;

static inline uint64_t line_access_samples(const struct line_access *access)
{
	return (uint64_t)access->touch->loads + access->touch->stores;
}

// Sets `shared` and `bystander` in the accesses, which must be in order of thread.
enum sharing sharing_judge(access_list *accesses);
// "true", "false" or "both"
const char *sharing_key(enum sharing sharing);
