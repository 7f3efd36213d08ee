// SPDX-License-Identifier: GPL-2.0-only
// Reads a source round by round, applying side-band records between the samples.
#include "profile/profile.h"

#include "profile/downtime_record.h"

// Old recordings have no rounds. Past this much, the oldest records wait no longer.
#define MAX_WAITING_BYTES (512 << 20)
#define LOST_SAMPLES_FILTERED (1 << 15)

struct profile *profile_new(struct source *source)
{
	struct profile *profile = allocate(1, sizeof(*profile));

	source->origin.live = source->live;
	profile->source = source;
	profile->index.source = source;
	tasks_init(&profile->tasks);
	return profile;
}

static void forget_locations(struct profile *profile)
{
	vec_free(&profile->locations);
	table_free(&profile->location_index);
	memset(profile->cache, 0, sizeof(profile->cache));
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	forget_locations(profile);
	table_free(&profile->index.events);
	order_free(&profile->order);
	tasks_free(&profile->tasks);
	free(profile);
}

void profile_compact(struct profile *profile)
{
	forget_locations(profile);
	tasks_compact(&profile->tasks);
}

uint32_t profile_location(struct profile *profile, uint32_t object, uint64_t offset)
{
	const struct location *location =
		table_element(&profile->location_index, &profile->locations, offset, object,
			      (struct location){ offset, object });

	return location - profile->locations.at;
}

uint32_t profile_locate_uncached(struct profile *profile, const struct space *space,
				 uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	// A 32-bit kernel lies among the addresses that could be a user's.
	if (!mapping)
		mapping = space_find(profile->tasks.kernel, address);
	if (!mapping)
		return profile_location(profile, OBJECT_UNMAPPED, address);
	return profile_location(profile, mapping->object, address + mapping->bias);
}

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

uint64_t profile_lost(const struct profile *profile)
{
	// When it can read the counts of losses, perf repeats them at the end of the recording.
	vec_for_each(event, &profile->source->events) {
		if (event->attr.read_format & PERF_FORMAT_LOST)
			return larger(profile->lost_records, profile->lost_samples);
	}
	return profile->lost_records + profile->lost_samples;
}

static void end_round(struct profile *profile)
{
	profile->limit = profile->round_newest;
	if (profile->source->live)
		profile->limit = larger(profile->limit, profile->newest_sample);
	profile->round_newest = profile->newest;
	profile->flushing = true;
}

static void enqueue(struct profile *profile, const struct perf_event_header *record)
{
	uint64_t time;
	uint32_t event = record_identify(&profile->index, record, &time);

	profile->newest = larger(profile->newest, time);
	if (record->type == PERF_RECORD_SAMPLE)
		profile->newest_sample = larger(profile->newest_sample, time);
	order_add(&profile->order, record, time, event);
}

static void take_downtime(struct profile *profile, const struct perf_event_header *header)
{
	const struct downtime_record *record = (const void *)header;

	if (header->type == DOWNTIME_RECORD && header->size >= sizeof(*record) &&
	    !memcmp(record->type, DOWNTIME_RECORD_TYPE, sizeof(record->type))) {
		memcpy(&profile->downtime, &record->downtime, sizeof(profile->downtime));
		profile->has_downtime = true;
	}
}

// Queues records up to the end of the run or of the round.
static void enqueue_run(struct profile *profile)
{
	struct record_run *run = &profile->unread;

	while (run->size && !profile->flushing) {
		const struct perf_event_header *record = run->data;

		if (run->size < sizeof(*record) || record->size < sizeof(*record) ||
		    record->size > run->size) {
			profile->totals.malformed++;
			run->size = 0;
			break;
		}
		if (record->type == RECORD_FINISHED_ROUND)
			end_round(profile);
		else if (record->type < RECORD_FIRST_SYNTHETIC)
			enqueue(profile, record);
		else
			take_downtime(profile, record);
		run->data = (const char *)record + record->size;
		run->size -= record->size;
	}
	if (profile->index.untimed || profile->order.bytes > MAX_WAITING_BYTES)
		profile->flushing = true;
}

static void apply(struct profile *profile, const struct perf_event_header *record)
{
	const uint64_t *body = (const uint64_t *)(record + 1);

	if (record->type == PERF_RECORD_LOST && record->size >= 24)
		profile->lost_records += body[1];
	else if (record->type == PERF_RECORD_LOST_SAMPLES && record->size >= 16)
		profile->lost_samples += record->misc & LOST_SAMPLES_FILTERED ? 0 : body[0];
	else if (record->type == PERF_RECORD_THROTTLE)
		profile->totals.throttles++;
	else if (!tasks_apply(&profile->tasks, record, &profile->source->origin))
		profile->totals.malformed++;
}

// A call stack repeats the same few calls in every sample, however long ago they were made.
static void count_branches(struct profile_totals *totals, const struct source_event *event,
			   const struct sample *sample)
{
	totals->branch_records += sample->branch_count;
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return;
	for (size_t i = 0; i < sample->branch_count; i++) {
		totals->mispredicted += sample->branches[i].mispred;
		totals->predicted += sample->branches[i].predicted && sample->branches[i].from;
	}
}

static bool accept_sample(struct profile *profile, const struct ordered_record *record,
			  struct sample *sample)
{
	struct profile_totals *totals = &profile->totals;

	if (record->event == EVENT_UNKNOWN ||
	    !record_sample(&profile->source->events.at[record->event], &record->header, sample)) {
		totals->malformed++;
		return false;
	}
	sample->event = record->event;
	sample->task = tasks_find(&profile->tasks, sample->pid, sample->tid);
	if (!totals->samples++)
		totals->first_time = sample->time;
	totals->last_time = larger(totals->last_time, sample->time);
	count_branches(totals, &profile->source->events.at[record->event], sample);
	return true;
}

static bool next_ready(struct profile *profile, struct sample *sample)
{
	for (;;) {
		bool crowded = profile->order.bytes > MAX_WAITING_BYTES;
		const struct ordered_record *record =
			order_take(&profile->order, crowded ? UINT64_MAX : profile->limit);

		if (!record)
			return profile->flushing = false;
		if (record->header.type != PERF_RECORD_SAMPLE)
			apply(profile, &record->header);
		else if (accept_sample(profile, record, sample))
			return true;
	}
}

int profile_next(struct profile *profile, struct sample *sample, struct error *error)
{
	while (!profile->flushing || !next_ready(profile, sample)) {
		int more = 1;

		if (profile->drained) {
			profile->drained = false;
			return 0;
		}
		if (!profile->unread.size)
			more = profile->source->read(profile->source, &profile->unread, error);
		if (more < 0)
			return -1;
		if (more) {
			enqueue_run(profile);
			continue;
		}
		profile->unread.size = 0;
		profile->limit = profile->source->live ? profile->newest_sample : UINT64_MAX;
		profile->flushing = profile->drained = true;
	}
	return 1;
}
