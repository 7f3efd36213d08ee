// SPDX-License-Identifier: GPL-2.0-only
// A stream of perf records. A live capture and a recording both supply one.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"
#include "profile/origin.h"

// Record types from here up come from perf, not from the kernel.
#define RECORD_FIRST_SYNTHETIC 64
// perf's own record type: whatever follows the next one is newer than whatever preceded this one.
#define RECORD_FINISHED_ROUND 68

struct source_event {
	struct perf_event_attr attr;
	char *name;
	VEC(uint64_t) ids;
	bool ibs_op; // in a recording: its PMU is AMD's IBS op
};

// Whole records, end to end. They stay valid until the next read.
struct record_run {
	const void *data;
	size_t size;
};

struct source {
	VEC(struct source_event) events;
	// The records come from the running kernel, and every side-band record is delivered before
	// any sample that is newer than it.
	bool live;
	// Returns 1 with a run, 0 when there is no more, or -1.
	int (*read)(struct source *source, struct record_run *run, struct error *error);
	struct origin origin;
};
