// SPDX-License-Identifier: GPL-2.0-only
// Decides which of a sample's branch records count, and how many executions each stands for.
#pragma once

#include "analysis/trigger.h"
#include "profile/record.h"

#define MAX_BRANCH_DEPTH 64

// What is known of the records of one event.
struct window_rules {
	bool usable;
	enum trigger trigger;
	bool ibs;
	bool filtered; // by kind, so that neighbouring records need not be neighbouring branches
	bool user_only;
	size_t depth; // the most records seen in one sample
};

struct window {
	const struct perf_branch_entry *entries; // newest first
	size_t count;
	size_t first, end; // the entries that count
	uint64_t cluster;  // shared by samples that saw the same records
	bool repeat;
	bool scaled; // weights are executions, not merely in proportion to them
	double weights[MAX_BRANCH_DEPTH];
};

// The latest records of each CPU or thread. All zeros is empty.
struct window_memory {
	uint64_t clusters;
	struct remembered_window {
		int32_t tid;
		size_t count;
		uint64_t cluster;
		struct perf_branch_entry entries[MAX_BRANCH_DEPTH];
	} recent[64];
};

struct window_rules window_rules_of(const struct source_event *event, const struct origin *origin);
// Returns false if none of the sample's records count.
bool window_open(struct window *window, struct window_rules *rules, struct window_memory *memory,
		 const struct sample *sample);

// Interrupts and system calls cross between the halves, from any instruction at all.
static inline bool window_is_ordinary(const struct perf_branch_entry *entry)
{
	return entry->from && entry->to && (int64_t)(entry->from ^ entry->to) >= 0 &&
	       entry->spec != PERF_BR_SPEC_WRONG_PATH && !entry->abort;
}
