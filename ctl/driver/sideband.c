// SPDX-License-Identifier: GPL-2.0-only
// Merges what the listeners heard by time, and drops what concerns processes outside the capture.
#include "driver/sideband.h"

#include <string.h>

#include "driver/listeners.h"

struct arrival {
	uint64_t time;
	size_t at; // words into `unsorted`
};

struct sideband {
	struct listeners *listeners;
	bool filtered, on_exec, data, kernel, timer;
	struct table family;
	uint64_t lost;
	bool incomplete; // records were missed, so /proc must be read again
	bool delivered;	 // `records` has been handed out
	record_buffer unsorted, records;
	VEC(struct arrival) arrivals;
};

struct sideband *sideband_open(const struct plan *plan, const struct session_scope *scope,
			       int epoll, struct error *error)
{
	struct sideband *sideband = allocate(1, sizeof(*sideband));

	sideband->filtered = scope->pids.count;
	sideband->on_exec = scope->on_exec;
	sideband->timer = plan->timer;
	sideband->data = plan->fields & PMUSCOPE_FIELD_MEMORY;
	sideband->kernel = plan->branches & PERF_SAMPLE_BRANCH_KERNEL;
	vec_for_each(sampler, &plan->samplers)
		sideband->kernel |= !sampler->attr.exclude_kernel;
	if (scope->on_exec) {
		vec_for_each(pid, &scope->pids)
			table_set(&sideband->family, *pid, 0, 0);
	} else if (sideband->filtered && plan->timer) {
		existing_family(&sideband->family, scope->pids.at, scope->pids.count);
	}
	sideband->listeners = listeners_open(plan, scope, &sideband->family, epoll, error);
	if (!sideband->listeners) {
		sideband_close(sideband);
		return NULL;
	}
	// Whoever is born from now on is heard of.
	if (sideband->filtered && !scope->on_exec)
		existing_family(&sideband->family, scope->pids.at, scope->pids.count);
	return sideband;
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	listeners_close(sideband->listeners);
	table_free(&sideband->family);
	vec_free(&sideband->unsorted);
	vec_free(&sideband->records);
	vec_free(&sideband->arrivals);
	free(sideband);
}

static struct description description_at(struct sideband *sideband, uint64_t time)
{
	return (struct description){ &sideband->records,
				     { .time = time, .id = plan_sample_id(0) },
				     sideband->data };
}

static void describe_processes(struct sideband *sideband, uint64_t time)
{
	struct description into = description_at(sideband, time);

	existing_processes(&into, sideband->filtered ? &sideband->family : NULL);
}

void sideband_start(struct sideband *sideband)
{
	struct description into = description_at(sideband, 0);

	listeners_run(sideband->listeners, true);
	if (sideband->kernel)
		existing_kernel(&into);
	if (!sideband->on_exec)
		describe_processes(sideband, 0);
}

void sideband_stop(struct sideband *sideband)
{
	listeners_run(sideband->listeners, false);
}

static int by_time(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return THREE_WAY(a->time, b->time) ?: THREE_WAY(a->at, b->at);
}

// Every record of a task starts with its process; a fork's goes on with the parent's.
static bool is_followed(struct sideband *sideband, const uint64_t *record)
{
	uint32_t pid = (uint32_t)record[1], parent = record[1] >> 32;

	if (!sideband->filtered)
		return true;
	if (header_of(record)->type == PERF_RECORD_FORK && pid != parent) {
		if (table_find(&sideband->family, parent, 0) != TABLE_NONE)
			table_set(&sideband->family, pid, 0, 0);
		else
			table_remove(&sideband->family, pid, 0);
	}
	return table_find(&sideband->family, pid, 0) != TABLE_NONE;
}

// With the plan's ID, recordings need no event for the side band, which would show as empty.
static bool adopt(struct sideband *sideband, uint64_t *record)
{
	uint64_t id = plan_sample_id(0);

	switch (header_of(record)->type) {
	case PERF_RECORD_SAMPLE:
		record[1] = id;
		return true;
	case PERF_RECORD_LOST:
		sideband->incomplete = true;
		// In a ring with samples, they are nearly all that is lost.
		sideband->lost += sideband->timer ? 0 : record[2];
		record[1] = trailer_of(record)->id = id;
		return sideband->timer;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record[2] = record[3] = trailer_of(record)->id = id;
		return true;
	default:
		trailer_of(record)->id = id;
		return is_followed(sideband, record);
	}
}

static void pass_on(struct sideband *sideband)
{
	record_buffer *in = &sideband->unsorted, *out = &sideband->records;

	sideband->arrivals.count = 0;
	for (size_t at = 0; at < in->count; at += header_of(in->at + at)->size / 8)
		vec_push(&sideband->arrivals, (struct arrival){ time_of(in->at + at), at });
	vec_sort(&sideband->arrivals, by_time);
	vec_reserve(out, out->count + in->count);
	vec_for_each(arrival, &sideband->arrivals) {
		uint64_t *record = in->at + arrival->at;

		if (!adopt(sideband, record))
			continue;
		memcpy(out->at + out->count, record, header_of(record)->size);
		out->count += header_of(record)->size / 8;
	}
	in->count = 0;
}

// Forks may be among what was missed.
static void catch_up(struct sideband *sideband, uint64_t time)
{
	pid_list members = { 0 };

	for (size_t i = 0; i < sideband->family.room; i++) {
		if (sideband->family.slots[i].stored)
			vec_push(&members, (pid_t)sideband->family.slots[i].key);
	}
	if (members.count)
		existing_family(&sideband->family, members.at, members.count);
	vec_free(&members);
	describe_processes(sideband, time);
	sideband->incomplete = false;
}

struct record_run sideband_read(struct sideband *sideband, uint64_t before_ns, bool cpus_arrived)
{
	struct error ignored;

	if (sideband->delivered)
		sideband->records.count = 0;
	sideband->delivered = true;
	listeners_collect(sideband->listeners, before_ns, &sideband->unsorted);
	pass_on(sideband);
	if (cpus_arrived) {
		sideband->lost += listeners_renew(sideband->listeners, &ignored) != 0;
		sideband->incomplete = true;
	}
	if (sideband->incomplete)
		catch_up(sideband, before_ns);
	return (struct record_run){ sideband->records.at, 8 * sideband->records.count };
}

uint64_t sideband_lost(const struct sideband *sideband)
{
	return sideband ? sideband->lost : 0;
}
