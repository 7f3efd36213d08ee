// SPDX-License-Identifier: GPL-2.0-only
// The one parser of perf records, live or stored. It trusts no size that it has not checked.
#pragma once

#include "base/table.h"
#include "profile/source.h"

#define EVENT_UNKNOWN UINT32_MAX

struct task;

// Fields that the event did not record are 0; the CPU, PID and TID are then -1.
struct sample {
	uint32_t event; // index into the source's events
	uint16_t misc;
	int32_t pid, tid, cpu;
	uint64_t ip, time;
	uint64_t period; // never 0
	uint64_t address, data_source;
	uint32_t latency;
	const uint64_t *callchain; // innermost first, with PERF_CONTEXT_* markers
	size_t callchain_size;
	const struct perf_branch_entry *branches; // newest first
	size_t branch_count;
	const void *raw;
	size_t raw_size;
	// The branch that IBS tagged, if `from` is not 0; `to` is 0 if it fell through or is
	// hidden. For an event without branch records, `branches` points here if it was taken.
	struct perf_branch_entry ibs_branch;
	bool ibs_taken;
	const struct task *task; // set by profile_next()
};

struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint64_t inode; // or 0
	struct build_id build_id;
	bool kernel, executable;
	const char *path;
};

// Tells which event wrote a record, and when. All zeros but for the source is a new one.
struct record_index {
	const struct source *source;
	size_t events_known;
	struct table events; // by ID
	bool untimed;	     // some records have no time, so none may be reordered
};

// Gives EVENT_UNKNOWN for a sample that no event claims.
uint32_t record_identify(struct record_index *index, const struct perf_event_header *record,
			 uint64_t *time);

// The record must be aligned to 8 bytes. Each returns false if it is malformed.
bool record_sample(const struct source_event *event, const struct perf_event_header *record,
		   struct sample *sample);
bool record_mmap(const struct perf_event_header *record, struct mmap_record *map);
// The string that starts `offset` bytes into a record, or NULL if it does not end there.
const char *record_string(const struct perf_event_header *record, size_t offset);

bool event_is_ibs_op(const struct source_event *event);

static inline bool sample_in_kernel(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}
