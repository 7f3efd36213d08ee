// SPDX-License-Identifier: GPL-2.0-only
// The things that get mapped into memory: binaries, the kernel, its modules, generated code.
#pragma once

#include "profile/record.h"

#define KERNEL_NAME "[kernel.kallsyms]"

// The comments say what an offset into each kind is.
enum object_kind {
	OBJECT_OTHER,  // an address: unmapped, the heap, a stack
	OBJECT_FILE,   // an offset in the file
	OBJECT_VDSO,   // an offset in its image
	OBJECT_JIT,    // an address
	OBJECT_KERNEL, // an address
	OBJECT_MODULE, // the distance from the start of its text
	OBJECT_STUB,   // the distance from the start of one generated function, such as BPF
};

struct object {
	enum object_kind kind;
	const char *path;
	const char *name; // short, as shown
	struct build_id build_id;
	uint64_t inode; // or 0
	// Its latest executable mapping, through which /proc may reach it.
	int32_t pid;
	uint64_t start, end;
	// For the kernel: a symbol and the address that it had, or NULL.
	const char *anchor;
	uint64_t anchor_address;
};

static inline bool object_in_kernel(const struct object *object)
{
	return object->kind >= OBJECT_KERNEL;
}

static inline bool object_is_library(const struct object *object)
{
	return object->kind == OBJECT_FILE && strstr(object->name, ".so");
}

// The first object, which holds every address that is not mapped.
#define OBJECT_UNMAPPED 0

struct objects {
	VEC(struct object) all;
	struct pool keys;
	struct pool strings;
};

void objects_init(struct objects *objects);
void objects_free(struct objects *objects);
// Each returns an index. Equal objects get the same one.
uint32_t objects_add(struct objects *objects, const struct object *object);
uint32_t objects_add_mapped(struct objects *objects, const struct mmap_record *map,
			    struct origin *origin);
