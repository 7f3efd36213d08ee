// SPDX-License-Identifier: GPL-2.0-only
// Side-band records for what was there before the capture, of which the kernel says nothing.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/table.h"

typedef VEC(uint64_t) record_buffer;
typedef VEC(pid_t) pid_list;

// What ends every side-band record.
struct record_trailer {
	uint32_t pid, tid;
	uint64_t time;
	uint64_t cpu;
	uint64_t id;
};

struct description {
	record_buffer *records;
	struct record_trailer trailer; // its time and ID go into each record
	bool data;		       // also describe mappings that are not executable
};

// Adds the processes of these tasks, and all their descendants but the caller, to `family`.
void existing_family(struct table *family, const pid_t *tasks, size_t count);
// Appends every thread of the processes in `family`.
void existing_threads(pid_list *threads, const struct table *family);
void existing_threads_of(pid_list *threads, pid_t pid);
// The threads and mappings of the processes in `family`, or of all if that is NULL.
void existing_processes(const struct description *into, const struct table *family);
// The kernel and its modules, if the caller may know their addresses.
void existing_kernel(const struct description *into);
