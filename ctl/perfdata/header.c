// SPDX-License-Identifier: GPL-2.0-only
// Checks a recording's sections against its size, and reads the events and features.
#include "perfdata/header.h"

#include <unistd.h>

#include "perfdata/describe.h"

#define MAX_ATTR_BYTES 4096
#define MAX_FEATURE_BYTES (64 << 20)

// The section's bytes, for the caller to free; NULL if it is too large or not all in the file.
static void *read_section(int fd, const struct source *source, struct file_section section,
			  uint64_t limit)
{
	void *bytes;

	if (section.size > limit || section.offset > source->origin.size ||
	    section.size > source->origin.size - section.offset)
		return NULL;
	bytes = allocate(section.size, 1);
	if (pread(fd, bytes, section.size, (off_t)section.offset) == (ssize_t)section.size)
		return bytes;
	free(bytes);
	return NULL;
}

static int read_events(int fd, const struct file_header *header, struct source *source,
		       struct error *error)
{
	uint64_t entry = header->attr_size, attr_size = entry - sizeof(struct file_section);
	uint64_t id_budget = 8 * MAX_EVENT_IDS;
	char *attrs = NULL;
	int result = 0;

	if (attr_size >= PERF_ATTR_SIZE_VER0 && attr_size <= MAX_ATTR_BYTES &&
	    header->attrs.size >= entry)
		attrs = read_section(fd, source, header->attrs, entry * MAX_EVENTS);
	if (!attrs)
		return fail(error, "its list of events is cut or damaged");
	for (size_t at = 0; at + entry <= header->attrs.size && !result; at += entry) {
		struct file_section section;
		void *ids;

		memcpy(&section, attrs + at + attr_size, sizeof(section));
		ids = read_section(fd, source, section, id_budget);
		if (ids)
			result = describe_event(source, attrs + at, attr_size, ids,
						section.size / 8, error);
		else
			result = fail(error, "the IDs of an event are cut or damaged");
		id_budget -= section.size;
		free(ids);
	}
	free(attrs);
	return result;
}

static void read_features(int fd, const struct file_header *header, struct source *source,
			  uint64_t at)
{
	for (unsigned int feature = 0; feature < 64; feature++) {
		struct file_section section;
		void *bytes = NULL;

		if (!(header->features[0] >> feature & 1))
			continue;
		if (describe_wants(feature)) {
			if (pread(fd, &section, sizeof(section), (off_t)at) == sizeof(section))
				bytes = read_section(fd, source, section, MAX_FEATURE_BYTES);
			if (bytes)
				describe_feature(source, feature, bytes, section.size);
			else
				source->origin.cut = true;
			free(bytes);
		}
		at += sizeof(section);
	}
}

int header_read(int fd, const struct file_header *header, struct source *source, uint64_t *data_end,
		struct error *error)
{
	uint64_t size = source->origin.size;

	if (header->features[0] >> FEATURE_DIRECTORY & 1)
		return fail(error, "its samples are in other files, from 'perf record --threads'; "
				   "join them with 'perf inject -i DIRECTORY -o FILE'");
	if (read_events(fd, header, source, error))
		return -1;
	if (header->data.offset < sizeof(*header) || header->data.offset > size)
		return fail(error, "its data starts outside the file");
	// A writer fills in the size last.
	if (!header->data.size || header->data.size > size - header->data.offset) {
		source->origin.cut = true;
		*data_end = size;
		return 0;
	}
	*data_end = header->data.offset + header->data.size;
	read_features(fd, header, source, *data_end);
	return 0;
}
