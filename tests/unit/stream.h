// SPDX-License-Identifier: GPL-2.0-only
// A live source for tests, filled with records laid out as a capture lays them out.
#pragma once

#include <pmuscope/ring.h>

#include "profile/source.h"

struct stream {
	struct source source;
	struct source_event event;
	VEC(uint64_t) words;
	uint64_t id, time;
};

static inline int stream_read(struct source *source, struct record_run *run, struct error *error)
{
	struct stream *stream = container_of(source, struct stream, source);

	*run = (struct record_run){ stream->words.at, 8 * stream->words.count };
	stream->words.count = 0;
	return run->size > 0;
}

// Free `words` afterwards.
static inline void stream_init(struct stream *stream)
{
	*stream = (struct stream){ .source = { .live = true, .read = stream_read }, .id = 1 };
	stream->source.events.at = &stream->event;
	stream->source.events.count = 1;
	stream->event = (struct source_event){ .name = "branches:u", .ids = { &stream->id, 1 } };
	stream->event.attr = (struct perf_event_attr){
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = 1000,
		.sample_type = pmuscope_sample_type(PMUSCOPE_FIELD_CALLCHAIN, 1),
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	};
}

static inline void stream_put(struct stream *stream, uint64_t type, const uint64_t *body,
			      size_t count)
{
	vec_push(&stream->words,
		 type | (uint64_t)PERF_RECORD_MISC_USER << 32 | (8 * count + 8) << 48);
	for (size_t i = 0; i < count; i++)
		vec_push(&stream->words, body[i]);
}

static inline uint64_t stream_task(uint64_t pid)
{
	return pid << 32 | pid;
}

static inline void stream_mmap(struct stream *stream, int pid, uint64_t start, uint64_t size,
			       uint64_t offset, const char *path)
{
	uint64_t body[8 + 64 + 4] = { stream_task(pid), start, size, offset };

	strncpy((char *)&body[8], path, 8 * 64 - 1);
	body[8 + 64 + 1] = ++stream->time;
	stream_put(stream, PERF_RECORD_MMAP2, body, ARRAY_SIZE(body));
}

// It has one branch record, from the sampled address.
static inline void stream_sample(struct stream *stream, int pid, int cpu, uint64_t ip, bool missed)
{
	uint64_t body[] = { stream->id, ip, stream_task(pid), ++stream->time, cpu, 1000, 1, ip,
			    1,		ip, ip + 1,	      missed ? 1 : 2 };

	stream_put(stream, PERF_RECORD_SAMPLE, body, ARRAY_SIZE(body));
}

static inline void stream_end_round(struct stream *stream)
{
	stream_put(stream, RECORD_FINISHED_ROUND, NULL, 0);
}
