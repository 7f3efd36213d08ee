// SPDX-License-Identifier: GPL-2.0-only
// Parses attrs, feature sections and the records that stand for them in a pipe.
#include "perfdata/describe.h"

#include "profile/object.h"

struct bytes {
	const char *at;
	size_t left;
};

// NULL, and nothing left, if there are too few.
static const void *take(struct bytes *bytes, uint64_t size)
{
	const char *first = bytes->at;

	if (size > bytes->left) {
		bytes->left = 0;
		return NULL;
	}
	bytes->at += size;
	bytes->left -= size;
	return first;
}

static uint64_t take_number(struct bytes *bytes, size_t size)
{
	const void *at = take(bytes, size);
	uint64_t number = 0;

	if (at)
		memcpy(&number, at, size);
	return number;
}

// Leaves `text` alone if the string is missing or empty.
static void take_string(struct bytes *bytes, char **text)
{
	size_t size = take_number(bytes, 4);
	const char *at = take(bytes, size);

	if (!at || !size || !*at)
		return;
	free(*text);
	*text = format_string("%.*s", (int)strnlen(at, size), at);
}

// The name to use if the recording gives none.
static char *generic_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses" };
	static const char *const software[] = { "cpu-clock", "task-clock", "page-faults",
						"context-switches", "cpu-migrations" };
	uint32_t code = (uint32_t)attr->config;

	if (attr->type == PERF_TYPE_HARDWARE && code < ARRAY_SIZE(hardware))
		return copy_string(hardware[code]);
	if (attr->type == PERF_TYPE_SOFTWARE && code < ARRAY_SIZE(software))
		return copy_string(software[code]);
	if (attr->type == PERF_TYPE_RAW)
		return format_string("r%llx", attr->config);
	return format_string("event %u:%#llx", attr->type, attr->config);
}

int describe_event(struct source *source, const void *attr, size_t attr_size, const void *ids,
		   size_t id_count, struct error *error)
{
	struct source_event event = { 0 };
	size_t all_ids = id_count;

	vec_for_each(known, &source->events)
		all_ids += known->ids.count;
	if (all_ids > MAX_EVENT_IDS)
		return fail(error, "its events have more than %d IDs", MAX_EVENT_IDS);
	if (source->events.count == MAX_EVENTS)
		return fail(error, "it has more than %d events", MAX_EVENTS);
	memcpy(&event.attr, attr, attr_size < sizeof(event.attr) ? attr_size : sizeof(event.attr));
	event.name = generic_name(&event.attr);
	event.ids.at = memcpy(allocate(id_count, 8), ids, 8 * id_count);
	event.ids.count = event.ids.room = id_count;
	vec_push(&source->events, event);
	return 0;
}

static void take_build_ids(struct source *source, struct bytes *bytes)
{
	struct build_id_record record;
	const void *at;

	while ((at = take(bytes, sizeof(record)))) {
		const char *path;
		size_t length;

		memcpy(&record, at, sizeof(record));
		length = record.header.size - sizeof(record);
		path = take(bytes, length);
		if (!path || !memchr(path, 0, length))
			return;
		if (!(record.header.misc & BUILD_ID_HAS_SIZE))
			record.size = BUILD_ID_BYTES;
		if ((record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) >=
		    PERF_RECORD_MISC_GUEST_KERNEL)
			continue;
		// perf lists the kernel under the path of its image, if it found one.
		if ((record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			    PERF_RECORD_MISC_KERNEL &&
		    strstr(path, "vmlinux"))
			path = KERNEL_NAME;
		origin_list_build_id(&source->origin, path,
				     build_id_make(record.bytes, record.size));
	}
}

static void take_event_names(struct source *source, struct bytes *bytes)
{
	size_t count = take_number(bytes, 4), attr_size = take_number(bytes, 4);

	for (size_t i = 0; i < count && i < source->events.count && take(bytes, attr_size); i++) {
		uint64_t ids = take_number(bytes, 4);

		take_string(bytes, &source->events.at[i].name);
		take(bytes, 8 * ids);
	}
}

static void take_pmus(struct source *source, struct bytes *bytes)
{
	bool found = false;

	for (size_t count = take_number(bytes, 4); count && bytes->left && !found; count--) {
		uint32_t type = take_number(bytes, 4);
		char *name = NULL;

		take_string(bytes, &name);
		found = name && !strcmp(name, "ibs_op");
		free(name);
		if (!found)
			continue;
		vec_for_each(event, &source->events)
			event->ibs_op = event->attr.type == type;
	}
}

static void take_release(struct source *source, struct bytes *bytes)
{
	take_string(bytes, &source->origin.release);
}

static void take_arch(struct source *source, struct bytes *bytes)
{
	take_string(bytes, &source->origin.arch);
}

static void take_cpuid(struct source *source, struct bytes *bytes)
{
	take_string(bytes, &source->origin.cpuid);
}

static void (*const takers[])(struct source *source, struct bytes *bytes) = {
	[FEATURE_BUILD_ID] = take_build_ids,
	[FEATURE_OSRELEASE] = take_release,
	[FEATURE_ARCH] = take_arch,
	[FEATURE_CPUID] = take_cpuid,
	[FEATURE_EVENT_DESC] = take_event_names,
	[FEATURE_PMU_MAPPINGS] = take_pmus,
};

bool describe_wants(unsigned int feature)
{
	return feature < ARRAY_SIZE(takers) && takers[feature];
}

void describe_feature(struct source *source, unsigned int feature, const void *data, size_t size)
{
	if (describe_wants(feature))
		takers[feature](source, &(struct bytes){ data, size });
}

static int take_attr(struct source *source, struct bytes *bytes, struct error *error)
{
	struct bytes peek = *bytes;
	size_t size = take(&peek, 4) ? take_number(&peek, 4) : 0;
	const void *attr;

	size = size ? size : PERF_ATTR_SIZE_VER0;
	attr = take(bytes, size);
	if (!attr || size < PERF_ATTR_SIZE_VER0)
		return fail(error, "the description of an event is damaged");
	return describe_event(source, attr, size, bytes->at, bytes->left / 8, error);
}

static void take_update(struct source *source, struct bytes *bytes)
{
	uint64_t type = take_number(bytes, 8), id = take_number(bytes, 8);

	if (type != EVENT_UPDATE_NAME || !bytes->left)
		return;
	vec_for_each(event, &source->events) {
		if (!event->ids.count || event->ids.at[0] != id)
			continue;
		free(event->name);
		event->name = format_string("%.*s", (int)bytes->left, bytes->at);
	}
}

int describe_record(struct source *source, const struct perf_event_header *record,
		    struct error *error)
{
	struct bytes body = { (const char *)(record + 1), record->size - sizeof(*record) };
	unsigned int feature;

	switch (record->type) {
	case RECORD_ATTR:
		return take_attr(source, &body, error);
	case RECORD_BUILD_ID:
		describe_feature(source, FEATURE_BUILD_ID, record, record->size);
		break;
	case RECORD_EVENT_UPDATE:
		take_update(source, &body);
		break;
	case RECORD_FEATURE:
		feature = take_number(&body, 8);
		describe_feature(source, feature, body.at, body.left);
		break;
	default:
		break;
	}
	return 0;
}

void describe_free(struct source *source)
{
	vec_for_each(event, &source->events) {
		free(event->name);
		vec_free(&event->ids);
	}
	vec_free(&source->events);
	origin_free(&source->origin);
}
