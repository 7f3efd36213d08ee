// SPDX-License-Identifier: GPL-2.0-only
// Writes notes into a recording, and finds them again.
#include "perfdata/note.h"

#include <string.h>
#include <sys/param.h>

#define EVENT_UPDATE 78
#define NOTE_TYPE "pmuscope"
#define PIECE_SIZE 4000
#define MAX_NOTE_MIB 64 // the figures of 8,192 CPUs take about 12

struct note_record {
	struct perf_event_header header;
	char type[8];
	uint64_t id;
	char text[];
};

int note_write(struct perfdata_writer *writer, const struct source *source, const char *text,
	       struct error *error)
{
	size_t left = strlen(text);
	char *records = allocate(left / PIECE_SIZE + 1, sizeof(struct note_record) + PIECE_SIZE);
	struct record_run run = { records, 0 };
	int result;

	while (left) {
		struct note_record *record = (struct note_record *)(records + run.size);
		size_t size = MIN(left, PIECE_SIZE);

		record->header.type = EVENT_UPDATE;
		record->header.size = sizeof(*record) + roundup(size, 8);
		memcpy(record->type, NOTE_TYPE, sizeof(record->type));
		record->id = source->events.at[0].ids.at[0];
		memcpy(record->text, text, size);
		run.size += record->header.size;
		text += size;
		left -= size;
	}
	result = perfdata_write_run(writer, &run, error);
	free(records);
	return result;
}

static struct perf_event_header header_at(const struct record_run *run, size_t offset)
{
	struct perf_event_header header;

	memcpy(&header, (const char *)run->data + offset, sizeof(header));
	return header;
}

// The bytes before the first piece of a note. Damage is passed on, for the next reader to count.
static size_t plain_bytes(const struct record_run *run)
{
	for (size_t at = 0; run->size - at >= sizeof(struct perf_event_header);) {
		struct perf_event_header header = header_at(run, at);

		if (header.size < sizeof(header) || header.size > run->size - at)
			break;
		if (header.type == EVENT_UPDATE && header.size > sizeof(struct note_record) &&
		    !memcmp((const char *)run->data + at + sizeof(header), NOTE_TYPE, 8))
			return at;
		at += header.size;
	}
	return run->size;
}

static const char *consume(struct record_run *run, size_t size)
{
	const char *data = run->data;

	*run = (struct record_run){ data + size, run->size - size };
	return data;
}

static int take_piece(struct note_reader *reader, struct error *error)
{
	size_t size = header_at(&reader->unread, 0).size;
	const char *text = consume(&reader->unread, size) + sizeof(struct note_record);

	size = strnlen(text, size - sizeof(struct note_record));
	if (reader->text.count + size > MAX_NOTE_MIB << 20)
		return fail(error, "the recording is damaged: it holds a note of over %d MiB",
			    MAX_NOTE_MIB);
	vec_reserve(&reader->text, reader->text.count + size + 1);
	*(char *)mempcpy(reader->text.at + reader->text.count, text, size) = '\0';
	reader->text.count += size;
	reader->complete = size && text[size - 1] == '\n';
	return 0;
}

static int read_to_note(struct source *source, struct record_run *run, struct error *error)
{
	struct note_reader *reader = container_of(source, struct note_reader, relay.source);

	while (!reader->complete) {
		int more = reader->unread.size ? 1
					       : relay_read(&reader->relay, &reader->unread, error);
		size_t size;

		if (more <= 0) {
			reader->unread.size = 0;
			return more;
		}
		size = plain_bytes(&reader->unread);
		if (size) {
			*run = (struct record_run){ consume(&reader->unread, size), size };
			return 1;
		}
		if (reader->unread.size && take_piece(reader, error))
			return -1;
	}
	return 0;
}

void note_reader_init(struct note_reader *reader, struct source *inner)
{
	*reader = (struct note_reader){ 0 };
	relay_init(&reader->relay, inner, read_to_note);
}

const char *note_reader_take(struct note_reader *reader)
{
	if (!reader->complete)
		return NULL;
	reader->complete = false;
	reader->text.count = 0;
	return reader->text.at;
}

struct source *note_reader_finish(struct note_reader *reader)
{
	vec_free(&reader->text);
	return relay_inner(&reader->relay);
}
