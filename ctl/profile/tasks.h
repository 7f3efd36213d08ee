// SPDX-License-Identifier: GPL-2.0-only
// The threads, processes and mappings that exist at one moment, as side-band records tell them.
#pragma once

#include "profile/object.h"
#include "profile/space.h"

// Samples still come after an exit record, so this many of the dead are remembered.
#define TASKS_GRAVES 4096

struct process {
	struct space *space;
	const char *name;
	uint32_t users;
};

struct task {
	int32_t pid, tid;
	const char *name; // from one pool: equal names are equal pointers
	struct process *process;
	uint64_t exit; // which exit was its own, counted from 1; 0 while it lives
};

struct tasks {
	VEC(struct task) all;
	struct table by_tid;
	struct objects objects;
	struct space *kernel;
	uint32_t version; // the latest that a space was given
	uint64_t exits;
	int32_t graves[TASKS_GRAVES];
};

void tasks_init(struct tasks *tasks);
void tasks_free(struct tasks *tasks);
// Makes the task if it is new. The pointer lasts until the next call of anything here.
struct task *tasks_find(struct tasks *tasks, int32_t pid, int32_t tid);
// Ignores records that say nothing of tasks. Returns false for a malformed one.
bool tasks_apply(struct tasks *tasks, const struct perf_event_header *record,
		 struct origin *origin);
// Drops the objects and names that nothing uses any longer. All indexes and names change.
void tasks_compact(struct tasks *tasks);
