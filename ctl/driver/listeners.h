// SPDX-License-Identifier: GPL-2.0-only
// The perf events of a capture, none of which touches hardware: one that hears of processes and
// their mappings, and the timer if the plan has it. Those of one CPU share a ring.
#pragma once

#include "driver/existing.h"
#include "driver/session.h"

struct listeners;

// Adds descriptors to the `epoll` set that poll readable when it is time to read. The plan and the
// scope must outlive the result. `family` holds the processes that are followed, if any are.
struct listeners *listeners_open(const struct plan *plan, const struct session_scope *scope,
				 const struct table *family, int epoll, struct error *error);
void listeners_close(struct listeners *listeners);
// Starts or stops the timer, if there is one.
void listeners_run(struct listeners *listeners, bool on);
// Appends the unread records that are older than `before_ns`, one CPU's after another's.
void listeners_collect(struct listeners *listeners, uint64_t before_ns, record_buffer *records);
// Listens again on the CPUs that have come online. Call it with the rings drained.
int listeners_renew(struct listeners *listeners, struct error *error);

// The modes, as PMUSCOPE_COUNT_*, in which this user may run the timer on their own processes.
uint32_t listeners_privilege(void);

// What every sample begins with.
struct sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, cpu, period;
};

static inline const struct perf_event_header *header_of(const uint64_t *record)
{
	return (const struct perf_event_header *)record;
}

// Of any record but a sample.
static inline struct record_trailer *trailer_of(const uint64_t *record)
{
	return (struct record_trailer *)((const char *)record + header_of(record)->size) - 1;
}

static inline uint64_t time_of(const uint64_t *record)
{
	return header_of(record)->type == PERF_RECORD_SAMPLE
		       ? ((const struct sample_head *)record)->time
		       : trailer_of(record)->time;
}
