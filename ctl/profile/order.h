// SPDX-License-Identifier: GPL-2.0-only
// Puts records in time order. Each CPU's are in order already, so this merges streaks and never
// sorts single records. Equal times keep their order of arrival. All zeros is an empty queue.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct ordered_record {
	uint64_t time;
	uint64_t event;
	struct perf_event_header header; // and the rest of the record
};

struct order_streak {
	uint64_t time; // of the record at `at`
	uint64_t serial;
	char *at, *end;
	struct order_block *block;
};

struct order {
	VEC(struct order_streak) heap;
	struct order_streak open; // still growing
	uint64_t last_time;
	struct order_block *spare; // a list
	size_t bytes;		   // that wait
};

// Copies the record, whose size must be at least that of its header.
void order_add(struct order *order, const struct perf_event_header *record, uint64_t time,
	       uint32_t event);
// Takes the oldest record unless it is newer than `limit`. It lasts until the next order_add().
const struct ordered_record *order_take(struct order *order, uint64_t limit);
void order_free(struct order *order);
