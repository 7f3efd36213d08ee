// SPDX-License-Identifier: GPL-2.0-only
// Takes perf records apart.
#include "profile/record.h"

#include <pmuscope/ring.h>
#include <string.h>

// Newer than some of the kernel headers that we build with.
#define BRANCH_COUNTERS (1U << 19)

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

#define IBS_RIP_INVALID (UINT64_C(1) << 38)

struct words {
	const uint64_t *at;
	size_t left;
	bool overrun;
};

static inline const uint64_t *take_words(struct words *words, uint64_t count)
{
	const uint64_t *first = words->at;

	if (count > words->left) {
		words->overrun = true;
		count = words->left;
	}
	words->at += count;
	words->left -= count;
	return first;
}

static inline uint64_t take_word(struct words *words)
{
	const uint64_t *word = take_words(words, 1);

	return words->overrun ? 0 : *word;
}

// A number of elements. No record holds more than this, and it cannot overflow when multiplied.
static inline uint64_t take_count(struct words *words)
{
	uint64_t count = take_word(words);

	return count < UINT16_MAX ? count : UINT16_MAX;
}

static inline size_t bits(uint64_t mask)
{
	size_t count = 0;

	for (; mask; mask &= mask - 1)
		count++;
	return count;
}

// Word `index` of the record's body, or 0 outside it.
static uint64_t word_at(const struct perf_event_header *record, size_t index)
{
	uint64_t word = 0;

	if (index < record->size / 8U - 1)
		memcpy(&word, (const char *)record + 8 * (index + 1), 8);
	return word;
}

static void learn_events(struct record_index *index)
{
	for (; index->events_known < index->source->events.count; index->events_known++) {
		const struct source_event *event = &index->source->events.at[index->events_known];

		vec_for_each(id, &event->ids)
			table_intern(&index->events, *id, 0, index->events_known);
		if (!event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME))
			index->untimed = true;
	}
}

// All events of one stream keep the ID in the same place.
static uint32_t event_of(const struct record_index *index, const struct perf_event_header *record)
{
	uint64_t type = index->source->events.at[0].attr.sample_type, id;
	size_t last = record->size / 8 - 2;
	bool sample = record->type == PERF_RECORD_SAMPLE;
	uint32_t event;

	if (index->events_known == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		id = word_at(record, sample ? 0 : last);
	else
		id = word_at(record,
			     sample ? bits(type & BEFORE_ID) : last - bits(type & AFTER_ID));
	event = table_find(&index->events, id, 0);
	// Records that were made up for what already ran carry no ID.
	return event == TABLE_NONE && (!sample || !id) ? 0 : event;
}

uint32_t record_identify(struct record_index *index, const struct perf_event_header *record,
			 uint64_t *time)
{
	uint32_t event;
	uint64_t type;
	size_t word;

	learn_events(index);
	*time = 0;
	event = index->events_known ? event_of(index, record) : EVENT_UNKNOWN;
	if (event == EVENT_UNKNOWN || index->untimed)
		return event;
	type = index->source->events.at[event].attr.sample_type;
	if (record->type == PERF_RECORD_SAMPLE)
		word = bits(type & BEFORE_TIME);
	else
		word = record->size / 8 - 2 - bits(type & (AFTER_ID | PERF_SAMPLE_ID));
	*time = word_at(record, word);
	if (*time == UINT64_MAX)
		*time = 0;
	return event;
}

static void take_fixed_fields(struct words *words, uint64_t type, struct sample *sample)
{
	take_words(words, !!(type & PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		sample->ip = take_word(words);
	if (type & PERF_SAMPLE_TID) {
		uint64_t both = take_word(words);

		sample->pid = (int32_t)both;
		sample->tid = (int32_t)(both >> 32);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = take_word(words);
	if (type & PERF_SAMPLE_ADDR)
		sample->address = take_word(words);
	take_words(words, bits(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU)
		sample->cpu = (int32_t)take_word(words);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = take_word(words);
}

static void skip_counts(struct words *words, uint64_t format)
{
	uint64_t values = format & PERF_FORMAT_GROUP ? take_count(words) : 1;
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	take_words(words, bits(format & times) + values * (1 + bits(format & (PERF_FORMAT_ID |
									      PERF_FORMAT_LOST))));
}

static void take_raw(struct words *words, struct sample *sample)
{
	const uint32_t *size = (const uint32_t *)take_words(words, 1);

	if (words->overrun)
		return;
	sample->raw = size + 1;
	sample->raw_size = *size;
	take_words(words, (sample->raw_size + 3) / 8);
}

static void take_branches(struct words *words, uint64_t filter, struct sample *sample)
{
	sample->branch_count = take_count(words);
	take_words(words, !!(filter & PERF_SAMPLE_BRANCH_HW_INDEX));
	sample->branches = (const void *)take_words(words, 3 * sample->branch_count);
	if (filter & BRANCH_COUNTERS)
		take_words(words, sample->branch_count);
}

static void skip_user_state(struct words *words, const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_REGS_USER && take_word(words))
		take_words(words, bits(attr->sample_regs_user));
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = take_count(words);

		take_words(words, size ? size / 8 + 1 : 0);
	}
}

bool event_is_ibs_op(const struct source_event *event)
{
	return event->ibs_op || (event->name && !strncmp(event->name, "ibs_op", 6));
}

// IBS comes as the hardware's registers: here they become the generic branch record.
static void convert_ibs(struct sample *sample, bool has_records)
{
	struct pmuscope_outcome ibs;

	if (sample->raw_size < sizeof(ibs))
		return;
	memcpy(&ibs, sample->raw, sizeof(ibs));
	if (!(ibs.capabilities & PMUSCOPE_OUTCOME_HAS_TARGET) ||
	    (ibs.data & (PMUSCOPE_OUTCOME_BRANCH | IBS_RIP_INVALID)) != PMUSCOPE_OUTCOME_BRANCH)
		return;
	sample->ibs_taken = ibs.data & PMUSCOPE_OUTCOME_TAKEN;
	sample->ibs_branch = (struct perf_branch_entry){
		.from = ibs.ip,
		.to = sample->ibs_taken ? ibs.target : 0,
		.mispred = !!(ibs.data & PMUSCOPE_OUTCOME_MISPREDICTED),
		.predicted = !(ibs.data & PMUSCOPE_OUTCOME_MISPREDICTED),
		.type = ibs.data & PMUSCOPE_OUTCOME_RETURN ? PERF_BR_RET
			: sample->ibs_taken		   ? PERF_BR_UNKNOWN
							   : PERF_BR_COND,
	};
	if (has_records || !sample->ibs_branch.to)
		return;
	sample->branches = &sample->ibs_branch;
	sample->branch_count = 1;
}

bool record_sample(const struct source_event *event, const struct perf_event_header *record,
		   struct sample *sample)
{
	const struct perf_event_attr *attr = &event->attr;
	struct words words = { (const uint64_t *)(record + 1), record->size / 8 - 1 };
	uint64_t type = attr->sample_type;

	*sample = (struct sample){ .misc = record->misc, .pid = -1, .tid = -1, .cpu = -1 };
	sample->period = attr->freq ? 1 : attr->sample_period;
	take_fixed_fields(&words, type, sample);
	sample->period += !sample->period;
	if (type & PERF_SAMPLE_READ)
		skip_counts(&words, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_size = take_count(&words);
		sample->callchain = take_words(&words, sample->callchain_size);
	}
	if (type & PERF_SAMPLE_RAW)
		take_raw(&words, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&words, attr->branch_sample_type, sample);
	skip_user_state(&words, attr);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->latency = (uint32_t)take_word(&words);
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = take_word(&words);
	if (words.overrun)
		return false;
	if (sample->raw && event_is_ibs_op(event))
		convert_ibs(sample, type & PERF_SAMPLE_BRANCH_STACK);
	return true;
}

const char *record_string(const struct perf_event_header *record, size_t offset)
{
	const char *text = (const char *)record + offset;

	return offset < record->size && memchr(text, 0, record->size - offset) ? text : NULL;
}

bool record_mmap(const struct perf_event_header *record, struct mmap_record *map)
{
	const struct mmap2 {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint64_t device, inode, generation;
			};
			struct {
				uint8_t id_size, reserved[3], id[BUILD_ID_BYTES];
			};
		};
		uint32_t protection, flags;
	} *body = (const void *)record;
	bool second = record->type == PERF_RECORD_MMAP2;
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const char *path =
		record_string(record, second ? sizeof(*body) : offsetof(struct mmap2, device));

	if (!path)
		return false;
	*map = (struct mmap_record){
		.pid = body->pid,
		.tid = body->tid,
		.start = body->start,
		.size = body->size,
		.offset = body->offset,
		.kernel = mode == PERF_RECORD_MISC_KERNEL,
		.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
		.path = path,
	};
	if (second && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		map->build_id = build_id_make(body->id, body->id_size);
	else if (second)
		map->inode = body->inode;
	return true;
}
