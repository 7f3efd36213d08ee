// SPDX-License-Identifier: GPL-2.0-only
// pprof's gzipped protocol buffer. Messages that follow each other read as one, so each item is
// written when it is first needed, as a profile that holds nothing else.
#include <unistd.h>
#include <zlib.h>

#include "analysis/stack.h"
#include "analysis/trigger.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/export.h"
#include "pprof.pb-c.h"

// A location is an offset whatever process mapped it, so each object gets addresses of its own.
#define MAPPING_BITS 40
#define MAX_LABELS 5

struct writer {
	const struct stacks *stacks;
	gzFile file;
	VEC(uint8_t) packed;
	struct pool strings, functions;
	VEC(bool) mapped, located; // by object and by location
	int64_t *values;
};

static void put(struct writer *writer, const Pprof__Profile *part)
{
	vec_reserve(&writer->packed, pprof__profile__get_packed_size(part));
	gzfwrite(writer->packed.at, 1, pprof__profile__pack(part, writer->packed.at), writer->file);
}

#define PUT_ONE(writer, field, item)                         \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		__auto_type item_ = item;                    \
		part_.n_##field = 1;                         \
		part_.field = &item_;                        \
		put(writer, &part_);                         \
	} while (0)

static int64_t put_string(struct writer *writer, const char *text)
{
	size_t known = writer->strings.items.count;
	uint32_t id = pool_add(&writer->strings, text ?: "", text ? strlen(text) : 0);

	if (id == known) {
		char *safe = text_safe_utf8(text ?: "");

		PUT_ONE(writer, strings, safe);
		free(safe);
	}
	return id;
}

static uint64_t mapping_start(const struct object *object, uint32_t index)
{
	bool by_address = object->kind == OBJECT_OTHER || object->kind == OBJECT_JIT ||
			  object->kind == OBJECT_KERNEL;

	return by_address ? 0 : (uint64_t)(index + 1) << MAPPING_BITS;
}

static uint64_t put_mapping(struct writer *writer, uint32_t index)
{
	const struct object *object =
		&writer->stacks->symbols->profile->tasks.objects.all.at[index];
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = index + 1;
	if (*vec_grow_to(&writer->mapped, index))
		return mapping.id;
	writer->mapped.at[index] = true;
	mapping.start = mapping_start(object, index);
	mapping.end =
		mapping.start ? mapping.start + (UINT64_C(1) << (MAPPING_BITS - 1)) : UINT64_MAX;
	mapping.path = put_string(writer, object->path);
	mapping.build_id = put_string(writer, build_id_format(&object->build_id).text);
	mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined = true;
	PUT_ONE(writer, mappings, &mapping);
	return mapping.id;
}

static uint64_t put_function(struct writer *writer, const struct source_frame *frame,
			     const char *symbol)
{
	int64_t names[] = { put_string(writer, frame->function), put_string(writer, symbol),
			    put_string(writer, frame->line.path) };
	size_t known = writer->functions.items.count;
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = pool_add(&writer->functions, names, sizeof(names)) + 1;
	function.name = names[0];
	// pprof takes a name that equals its symbol for mangled, and cuts parts out of it.
	function.symbol = names[1] == names[0] ? 0 : names[1];
	function.file = names[2];
	if (function.id > known)
		PUT_ONE(writer, functions, &function);
	return function.id;
}

static void put_location(struct writer *writer, uint32_t index)
{
	struct symbols *symbols = writer->stacks->symbols;
	struct location at = symbols->profile->locations.at[index];
	uint32_t outermost = symbols_function(symbols, index);
	struct function function = symbols->functions.at[outermost];
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line lines[MAX_FRAMES], *pointers[MAX_FRAMES];
	struct source_frame frames[MAX_FRAMES];

	location.id = index + 1;
	location.mapping = put_mapping(writer, at.object);
	location.address =
		mapping_start(profile_object(symbols->profile, index), at.object) + at.offset;
	location.lines = pointers;
	// pprof names what has no function after its object.
	location.n_lines = function.end ? symbols_frames(symbols, index, frames) : 0;
	for (size_t i = 0; i < location.n_lines; i++) {
		pprof__line__init(pointers[i] = &lines[i]);
		lines[i].function = put_function(
			writer, &frames[i], i + 1 == location.n_lines ? function.symbol : NULL);
		lines[i].number = frames[i].line.number;
	}
	PUT_ONE(writer, locations, &location);
}

// Takes over the text. Numbers are text too, since pprof drops a numeric label of 0.
static void add_label(struct writer *writer, Pprof__Stack *stack, const char *key, char *text)
{
	Pprof__Label *label = stack->labels[stack->n_labels++];

	pprof__label__init(label);
	label->key = put_string(writer, key);
	label->text = put_string(writer, text);
	free(text);
}

static void add_labels(struct writer *writer, Pprof__Stack *stack,
		       const struct hot_context *context)
{
	unsigned int by = writer->stacks->hotspots->by;

	if (context->command)
		add_label(writer, stack, "command", copy_string(context->command));
	if (by & (BY_PROCESS | BY_THREAD))
		add_label(writer, stack, "pid", format_string("%d", context->pid));
	if (by & BY_THREAD)
		add_label(writer, stack, "tid", format_string("%d", context->tid));
	if (by & BY_CPU)
		add_label(writer, stack, "cpu", format_string("%d", context->cpu));
	if (by & BY_TIME)
		add_label(writer, stack, "time",
			  format_string("%.3f", (double)context->time_ns / NS_PER_SECOND));
}

static void put_stack(struct writer *writer, const struct hot_tally *tally)
{
	const struct series_list *list = writer->stacks->series;
	struct hot_context context = hotspots_context(writer->stacks->hotspots, tally->context);
	uint32_t series = list->of_event.at[context.event];
	Pprof__Stack stack = PPROF__STACK__INIT;
	Pprof__Label labels[MAX_LABELS], *pointers[MAX_LABELS];
	uint64_t ids[MAX_STACK_DEPTH];
	const uint32_t *locations =
		hotspots_stack(writer->stacks->hotspots, tally, &stack.n_locations);

	for (size_t i = 0; i < stack.n_locations; i++) {
		if (!*vec_grow_to(&writer->located, locations[i]))
			put_location(writer, locations[i]);
		writer->located.at[locations[i]] = true;
		ids[i] = locations[i] + 1;
	}
	for (size_t i = 0; i < MAX_LABELS; i++)
		pointers[i] = &labels[i];
	stack.locations = ids;
	stack.labels = pointers;
	add_labels(writer, &stack, &context);
	stack.n_values = 1 + list->all.count;
	stack.values = memset(writer->values, 0, stack.n_values * sizeof(*stack.values));
	stack.values[0] = series == list->main ? (int64_t)tally->amount.samples : 0;
	stack.values[1 + series] = export_integer(tally->amount.weight);
	PUT_ONE(writer, stacks, &stack);
}

static Pprof__Column put_column(struct writer *writer, const char *name, bool is_clock)
{
	Pprof__Column column = PPROF__COLUMN__INIT;

	column.name = put_string(writer, name);
	column.unit = put_string(writer, is_clock ? "nanoseconds" : "count");
	PUT_ONE(writer, columns, &column);
	return column;
}

static void put_heading(struct writer *writer)
{
	const struct profile *profile = writer->stacks->symbols->profile;
	const struct origin *origin = &profile->source->origin;
	const struct series_list *list = writer->stacks->series;
	Pprof__Column samples = put_column(writer, "samples", false), main = samples;
	Pprof__Profile heading = PPROF__PROFILE__INIT;
	uint64_t end_ns = origin->written_ns ?: time(NULL) * NS_PER_SECOND;

	vec_for_each(series, &list->all) {
		Pprof__Column column = put_column(
			writer, series->name, trigger_of(series->event, origin) == TRIGGER_CLOCK);

		if (series - list->all.at == list->main)
			main = column;
	}
	heading.duration_ns = (int64_t)(profile->totals.last_time - profile->totals.first_time);
	heading.start_ns = (int64_t)(end_ns - heading.duration_ns);
	heading.period_type = &main;
	heading.period = 1;
	heading.default_column = writer->stacks->by_samples ? samples.name : main.name;
	put(writer, &heading);
}

// pprof takes the first mapping for the program's.
static void put_program(struct writer *writer)
{
	const struct hotspots *hotspots = writer->stacks->hotspots;
	const struct profile *profile = hotspots->profile;
	uint64_t *samples = allocate(profile->tasks.objects.all.count, sizeof(*samples));
	uint32_t hottest = OBJECT_UNMAPPED;

	vec_for_each(tally, &hotspots->tallies) {
		size_t depth;
		uint32_t leaf = *hotspots_stack(hotspots, tally, &depth);
		uint32_t index = profile->locations.at[leaf].object;
		const struct object *object = profile_object(profile, leaf);

		if (object->kind == OBJECT_FILE && !object_is_library(object))
			samples[index] += tally->amount.samples;
		if (samples[index] > samples[hottest])
			hottest = index;
	}
	if (hottest != OBJECT_UNMAPPED)
		put_mapping(writer, hottest);
	free(samples);
}

int export_pprof(FILE *out, const struct stacks *stacks)
{
	// The fastest compression: the best would take longer than all the rest.
	struct writer writer = { stacks, gzdopen(dup(fileno(out)), "wb1") };
	int status;

	if (!writer.file)
		return -1;
	writer.values = allocate(1 + stacks->series->all.count, sizeof(*writer.values));
	put_string(&writer, "");
	put_heading(&writer);
	put_program(&writer);
	vec_for_each(tally, &stacks->hotspots->tallies)
		put_stack(&writer, tally);
	gzerror(writer.file, &status);
	status |= gzclose(writer.file);
	free(writer.values);
	vec_free(&writer.packed);
	vec_free(&writer.mapped);
	vec_free(&writer.located);
	pool_free(&writer.strings);
	pool_free(&writer.functions);
	return status ? -1 : 0;
}
