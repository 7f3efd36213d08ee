// SPDX-License-Identifier: GPL-2.0-only
// Cuts a recording's data into runs of whole records, unpacking those that are compressed.
#include "perfdata/read.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "perfdata/describe.h"
#include "perfdata/header.h"

#define BUFFER_BYTES (1 << 18)
// Real recordings shrink 5 to 50 times, or a few hundred with stack dumps.
#define MAX_EXPANSION 2000
#define FREE_EXPANSION_BYTES (64 << 20)

struct buffer {
	size_t start, end;
	uint64_t skip; // bytes of a payload that are yet to be passed over
	char bytes[BUFFER_BYTES] __attribute__((aligned(8)));
	uint64_t aligned[(UINT16_MAX + 1) / 8]; // for a record that follows one of an odd size
};

struct reader {
	struct source source;
	char *path;
	int fd;
	uint64_t data_end;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; // the rest of the compressed record last taken from `plain`
	bool unpacking;
	uint64_t unpacked_bytes;
	struct buffer plain, unpacked;
};

static void make_room(struct buffer *buffer)
{
	memmove(buffer->bytes, buffer->bytes + buffer->start, buffer->end - buffer->start);
	buffer->end -= buffer->start;
	buffer->start = 0;
}

// Returns 1 if it read anything, 0 at the end of the data, or -1.
static int fill(struct reader *reader, struct error *error)
{
	struct buffer *buffer = &reader->plain;
	uint64_t wanted = reader->data_end - reader->source.origin.position;
	ssize_t got;

	make_room(buffer);
	if (wanted > BUFFER_BYTES - buffer->end)
		wanted = BUFFER_BYTES - buffer->end;
	do
		got = read(reader->fd, buffer->bytes + buffer->end, wanted);
	while (got < 0 && errno == EINTR);
	if (got < 0)
		return fail(error, "%m");
	buffer->end += got;
	reader->source.origin.position += got;
	return got > 0;
}

static int unpack(struct reader *reader, struct error *error)
{
	struct buffer *buffer = &reader->unpacked;
	ZSTD_outBuffer out;
	size_t result;

	make_room(buffer);
	out = (ZSTD_outBuffer){ buffer->bytes, BUFFER_BYTES, buffer->end };
	result = ZSTD_decompressStream(reader->zstd, &out, &reader->packed);
	if (ZSTD_isError(result))
		return fail(error, "its compressed data is damaged: %s", ZSTD_getErrorName(result));
	reader->unpacked_bytes += out.pos - buffer->end;
	buffer->end = out.pos;
	reader->unpacking = reader->packed.pos < reader->packed.size || out.pos == out.size;
	if (reader->unpacked_bytes >
	    FREE_EXPANSION_BYTES + MAX_EXPANSION * reader->source.origin.position)
		return fail(error, "it unpacks to over %d times its size, which no recording does",
			    MAX_EXPANSION);
	return 0;
}

// The number that a record's body starts with, or 0.
static uint64_t first_number(const struct perf_event_header *record, size_t size)
{
	uint64_t number = 0;

	if (record->size >= sizeof(*record) + size)
		memcpy(&number, record + 1, size);
	return number;
}

static int start_unpacking(struct reader *reader, const struct perf_event_header *record,
			   struct error *error)
{
	bool sized = record->type == RECORD_COMPRESSED2;
	size_t start = sizeof(*record) + (sized ? 8 : 0);
	uint64_t size = sized ? first_number(record, 8) : record->size - start;

	if (record->size < start || size > record->size - start)
		return fail(error, "a compressed record is larger than its frame");
	if (!reader->zstd)
		reader->zstd = ZSTD_createDStream();
	if (!reader->zstd)
		return fail(error, "out of memory");
	reader->packed = (ZSTD_inBuffer){ (const char *)record + start, size };
	reader->unpacking = true;
	return 0;
}

static int take_synthetic(struct reader *reader, struct buffer *buffer,
			  const struct perf_event_header *record, struct error *error)
{
	switch (record->type) {
	case RECORD_TRACING_DATA:
		buffer->skip = (first_number(record, 4) + 7) & ~UINT64_C(7);
		return 0;
	case RECORD_AUXTRACE:
		buffer->skip = first_number(record, 8);
		reader->source.origin.trace_skipped = true;
		return 0;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		if (buffer == &reader->unpacked)
			return fail(error, "it has compressed records inside compressed records");
		return start_unpacking(reader, record, error);
	default:
		return describe_record(&reader->source, record, error);
	}
}

static bool is_plain(const struct perf_event_header *record)
{
	return record->type < RECORD_FIRST_SYNTHETIC || record->type == RECORD_FINISHED_ROUND;
}

// Measures the records that can be handed on as they are, from an aligned start.
static size_t plain_size(const struct buffer *buffer)
{
	size_t at = buffer->start;

	while (at % 8 == 0 && buffer->end - at >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *record = (const void *)(buffer->bytes + at);

		if (record->size < sizeof(*record) || record->size > buffer->end - at ||
		    !is_plain(record))
			break;
		at += record->size;
	}
	return at - buffer->start;
}

enum step {
	STEP_FAILED = -1,
	STEP_STARVED,
	STEP_RUN,
	STEP_AGAIN,
};

static enum step step(struct reader *reader, struct buffer *buffer, struct record_run *run,
		      struct error *error)
{
	struct perf_event_header header;
	size_t left = buffer->end - buffer->start;
	size_t skipped = buffer->skip < left ? buffer->skip : left;

	buffer->skip -= skipped;
	buffer->start += skipped;
	left -= skipped;
	if (left < sizeof(header))
		return STEP_STARVED;
	memcpy(&header, buffer->bytes + buffer->start, sizeof(header));
	if (header.size < sizeof(header)) {
		// A crash leaves zeros where the last blocks were to go.
		if (!reader->source.origin.cut)
			return fail(error, "it is damaged near byte %llu",
				    (unsigned long long)reader->source.origin.position - left);
		reader->data_end = reader->source.origin.position;
		reader->unpacking = false;
		return STEP_STARVED;
	}
	if (header.size > left)
		return STEP_STARVED;
	*run = (struct record_run){ buffer->bytes + buffer->start, plain_size(buffer) };
	if (buffer->start % 8)
		*run = (struct record_run){ memcpy(buffer->aligned, run->data, header.size),
					    is_plain(&header) ? header.size : 0 };
	buffer->start += run->size ? run->size : header.size;
	if (run->size)
		return STEP_RUN;
	if (take_synthetic(reader, buffer, run->data, error))
		return STEP_FAILED;
	// Updates may hold notes for whoever reads the source.
	run->size = header.type == RECORD_EVENT_UPDATE ? header.size : 0;
	return run->size ? STEP_RUN : STEP_AGAIN;
}

static int next_run(struct reader *reader, struct record_run *run, struct error *error)
{
	int result;

	do {
		result = step(reader, &reader->unpacked, run, error);
		if (result == STEP_STARVED && reader->unpacking)
			result = unpack(reader, error) ? STEP_FAILED : STEP_AGAIN;
		if (result == STEP_STARVED)
			result = step(reader, &reader->plain, run, error);
		if (result == STEP_STARVED && (result = fill(reader, error)) > 0)
			result = STEP_AGAIN;
	} while (result == STEP_AGAIN);
	return result;
}

static bool is_unfinished(const struct buffer *buffer)
{
	return buffer->start < buffer->end || buffer->skip;
}

static int read_run(struct source *source, struct record_run *run, struct error *error)
{
	struct reader *reader = container_of(source, struct reader, source);
	int result = next_run(reader, run, error);

	if (!result && !source->events.count)
		result = fail(error, "it ends before it names any event");
	if (result < 0)
		return fail(error, "cannot read %s: %s", reader->path, error->text);
	if (!result && (is_unfinished(&reader->plain) || is_unfinished(&reader->unpacked)))
		source->origin.cut = true;
	return result;
}

// A file's features lie after its data, so one that arrives through a pipe has to be kept whole.
static int spool(struct reader *reader, struct error *error)
{
	struct buffer *buffer = &reader->plain;
	FILE *copy = tmpfile();
	int more = 1;

	if (!copy)
		return fail(error, "cannot make a temporary file for it: %m");
	while (more > 0) {
		fwrite(buffer->bytes, 1, buffer->end, copy);
		buffer->start = buffer->end;
		more = fill(reader, error);
	}
	if (!more &&
	    (fflush(copy) || ferror(copy) || dup3(fileno(copy), reader->fd, O_CLOEXEC) < 0))
		more = fail(error, "cannot copy it to a temporary file: %m");
	fclose(copy);
	reader->source.origin.size = reader->source.origin.position;
	return more;
}

static int read_header(struct reader *reader, struct error *error)
{
	struct origin *origin = &reader->source.origin;
	struct buffer *buffer = &reader->plain;
	struct file_header header = { 0 };
	int more = 1;

	while (buffer->end < sizeof(header) && more > 0)
		more = fill(reader, error);
	if (more < 0)
		return -1;
	if (!buffer->end)
		return fail(error, "it is empty");
	memcpy(&header, buffer->bytes, sizeof(header));
	if (!memcmp(header.magic, "2ELIFREP", 8))
		return fail(error, "it comes from a big-endian machine, not from x86");
	if (memcmp(header.magic, PERFDATA_MAGIC, 8) != 0)
		return fail(error, "it is not a recording; make one with 'pmuscope record'");
	if (header.size == offsetof(struct file_header, attr_size)) {
		buffer->start = header.size;
		return 0;
	}
	if (buffer->end < sizeof(header) || header.size != sizeof(header))
		return fail(error, "its header is cut or damaged");
	if ((!origin->size && spool(reader, error)) ||
	    header_read(reader->fd, &header, &reader->source, &reader->data_end, error))
		return -1;
	buffer->start = buffer->end = 0;
	origin->position = header.data.offset;
	return lseek(reader->fd, (off_t)header.data.offset, SEEK_SET) < 0 ? fail(error, "%m") : 0;
}

static int open_input(struct reader *reader, const char *path, struct error *error)
{
	struct origin *origin = &reader->source.origin;
	struct stat status;
	char *real;

	reader->fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
				       : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return fail(error, "%m%s",
			    errno == ENOENT
				    ? "; record one with 'pmuscope record', or name it with -i"
			    : errno == EACCES ? "; only its owner may read a recording"
					      : "");
	if (isatty(reader->fd))
		return fail(error, "it is a terminal; pipe a recording in, or name one with -i");
	if (!S_ISREG(status.st_mode))
		return 0;
	origin->size = status.st_size;
	origin->written_ns = timespec_ns(&status.st_mtim);
	real = realpath(path, NULL);
	if (real)
		origin->directory = copy_string(dirname(real));
	free(real);
	return 0;
}

struct source *perfdata_open(const char *path, struct error *error)
{
	struct reader *reader = allocate(1, sizeof(*reader));

	reader->source.read = read_run;
	reader->path = copy_string(strcmp(path, "-") ? path : "standard input");
	reader->data_end = UINT64_MAX;
	if (!open_input(reader, path, error) && !read_header(reader, error))
		return &reader->source;
	error_set(error, "cannot read %s: %s", reader->path, error->text);
	perfdata_close(&reader->source);
	return NULL;
}

void perfdata_close(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);

	if (reader->fd >= 0)
		close(reader->fd);
	ZSTD_freeDStream(reader->zstd);
	describe_free(source);
	free(reader->path);
	free(reader);
}
