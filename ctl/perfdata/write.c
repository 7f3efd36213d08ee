// SPDX-License-Identifier: GPL-2.0-only
// Writes the header, the records as they come, and last the features and the data's size.
#include "perfdata/write.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "perfdata/features.h"

struct perfdata_writer {
	int fd;
	const struct source *source;
	struct file_header header;
	uint64_t size;
	bool round_pending;
	struct objects objects; // that were mapped
};

static const struct perf_event_header round_end = { RECORD_FINISHED_ROUND, 0, sizeof(round_end) };

static int append(struct perfdata_writer *writer, const void *data, size_t size,
		  struct error *error)
{
	struct iovec parts[] = { { (void *)&round_end, writer->round_pending * sizeof(round_end) },
				 { (void *)data, size } };

	while (parts[0].iov_len + parts[1].iov_len) {
		ssize_t done = pwritev(writer->fd, parts, 2, (off_t)writer->size);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return fail(error, "cannot write the recording: %m");
		writer->size += done;
		for (struct iovec *part = parts; part < parts + 2; part++) {
			size_t used = (size_t)done < part->iov_len ? (size_t)done : part->iov_len;

			part->iov_base = (char *)part->iov_base + used;
			part->iov_len -= used;
			done -= (ssize_t)used;
		}
	}
	writer->round_pending = false;
	return 0;
}

static void put_name_record(blob *out, const struct source_event *event)
{
	size_t length = strnlen(event->name, 1024), padded = (length | 7) + 1;
	struct {
		struct perf_event_header header;
		uint64_t type, id;
	} update = { { RECORD_EVENT_UPDATE, 0, sizeof(update) + padded }, EVENT_UPDATE_NAME };

	if (!event->ids.count)
		return;
	update.id = event->ids.at[0];
	blob_put(out, &update, sizeof(update));
	blob_put(out, event->name, length);
	blob_put(out, NULL, padded - length);
}

static void put_start(blob *out, struct file_header *header, const struct source *source)
{
	size_t attr_size = features_attr_size(source);
	struct file_section ids = { sizeof(*header) };

	blob_put(out, NULL, sizeof(*header));
	vec_for_each(event, &source->events)
		blob_put(out, event->ids.at, 8 * event->ids.count);
	*header = (struct file_header){ .magic = PERFDATA_MAGIC, .size = sizeof(*header) };
	header->attr_size = attr_size + sizeof(ids);
	header->attrs =
		(struct file_section){ out->count, source->events.count * header->attr_size };
	vec_for_each(event, &source->events) {
		ids.offset += ids.size;
		ids.size = 8 * event->ids.count;
		features_put_attr(out, event, attr_size);
		blob_put(out, &ids, sizeof(ids));
	}
	header->data.offset = out->count;
	memcpy(out->at, header, sizeof(*header));
	// These are among the features too, but a recording that is cut has none of those.
	vec_for_each(event, &source->events)
		put_name_record(out, event);
	features_put_build_id(out, &(struct object){ OBJECT_KERNEL, KERNEL_NAME }, RECORD_BUILD_ID);
}

struct perfdata_writer *perfdata_write_start(int fd, const struct source *source,
					     struct error *error)
{
	struct perfdata_writer *writer = allocate(1, sizeof(*writer));
	blob start = { 0 };

	writer->fd = fd;
	writer->source = source;
	objects_init(&writer->objects);
	put_start(&start, &writer->header, source);
	if (append(writer, start.at, start.count, error)) {
		perfdata_write_abandon(writer);
		writer = NULL;
	}
	vec_free(&start);
	return writer;
}

static void note_mappings(struct perfdata_writer *writer, const struct record_run *run)
{
	const char *end = (const char *)run->data + run->size;
	const struct perf_event_header *record;

	for (const char *at = run->data; at < end; at += record->size) {
		struct mmap_record map;

		record = (const void *)at;
		if (record->type == PERF_RECORD_SAMPLE)
			continue;
		if (!record->size)
			return;
		if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
		    record_mmap(record, &map))
			objects_add_mapped(&writer->objects, &map, &(struct origin){ 0 });
	}
}

int perfdata_write_run(struct perfdata_writer *writer, const struct record_run *run,
		       struct error *error)
{
	if (run->size == sizeof(round_end) && !memcmp(run->data, &round_end, sizeof(round_end))) {
		writer->round_pending = true;
		return 0;
	}
	note_mappings(writer, run);
	return append(writer, run->data, run->size, error);
}

const struct objects *perfdata_write_objects(const struct perfdata_writer *writer)
{
	return &writer->objects;
}

static int finish(struct perfdata_writer *writer, blob *features, struct error *error)
{
	struct file_header *header = &writer->header;

	// This also keeps the size from being 0, which means unfinished.
	writer->round_pending = true;
	if (append(writer, NULL, 0, error))
		return -1;
	header->data.size = writer->size - header->data.offset;
	header->features[0] =
		features_put(features, writer->size, writer->source, &writer->objects);
	// The header goes first: if the disk fills now, the features are not taken for records.
	if (pwrite(writer->fd, header, sizeof(*header), 0) != sizeof(*header))
		return fail(error, "cannot write the recording: %m");
	return append(writer, features->at, features->count, error);
}

int perfdata_write_finish(struct perfdata_writer *writer, struct error *error)
{
	blob features = { 0 };
	int result = finish(writer, &features, error);

	vec_free(&features);
	perfdata_write_abandon(writer);
	return result;
}

void perfdata_write_abandon(struct perfdata_writer *writer)
{
	objects_free(&writer->objects);
	free(writer);
}
