// SPDX-License-Identifier: GPL-2.0-only
/* The counters outside the cores, which count what reaches the shared cache and memory. */
#pragma once

#include "msr.h"

#define MAX_UNITS 3
#define MAX_BOXES 7
#define MAX_BOX_COUNTERS 16

enum {
	COUNT_HITS = 1,
	COUNT_READS = 2,
	COUNT_WRITES = 4,
	COUNT_CLOCK = 8
};

/* A row applies if the control register's masked bits match. Rows add up; a zero row ends them. */
struct uncore_event {
	u64 mask;
	u64 match;
	u8 counts;
	u8 slices; /* 0 for all that the box sees */
};

/* Boxes of one kind. Strides are in MSR addresses. */
struct uncore_unit {
	const struct uncore_event *events;
	u32 control, count;
	u8 boxes, box_stride;
	u8 counters, counter_stride;
	u8 bits;
	bool sliced; /* each box sees one slice of the cache, or one memory channel */
	bool saturates;
	u64 valid;
	u64 enable;	 /* bits that must all be set */
	u32 box_control; /* where a box has a register to freeze and reset it */
};

struct uncore {
	struct uncore_unit units[MAX_UNITS];
	u32 global_control;
	u64 global_mask, global_running;
	u32 box_count; /* the MSR that tells it */
	u32 box_count_value;
};

extern const struct uncore no_uncore, haswell_uncore, skylake_uncore, icelake_uncore,
	alderlake_uncore, server_uncore, zen2_uncore, zen3_uncore, zen4_uncore;

enum msr_result uncore_access(struct msr *msr);
bool uncore_rdpmc(u32 index, u64 *value);
