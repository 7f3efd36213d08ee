// SPDX-License-Identifier: GPL-2.0-only
// Caches what the images say about each location.
#include "symbols/symbols.h"

#include <inttypes.h>

#include "symbols/demangle.h"

struct symbols *symbols_new(struct profile *profile, const struct symbol_paths *paths)
{
	struct symbols *symbols = allocate(1, sizeof(*symbols));

	symbols->profile = profile;
	symbols->context.tasks = &profile->tasks;
	symbols->context.origin = &profile->source->origin;
	if (paths)
		symbols->context.paths = *paths;
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	vec_for_each(image, &symbols->images)
		image_close(*image);
	kernel_free(&symbols->context.kernel);
	vec_free(&symbols->images);
	vec_free(&symbols->functions);
	vec_free(&symbols->function_at);
	table_free(&symbols->function_index);
	pool_free(&symbols->names);
	free(symbols);
}

void symbols_refresh(struct symbols *symbols)
{
	bool any = false;

	vec_for_each(image, &symbols->images) {
		if (*image && image_is_stale(*image)) {
			image_close(*image);
			*image = NULL;
			any = true;
		}
	}
	if (!any)
		return;
	vec_for_each(function, &symbols->functions) {
		if (!symbols->images.at[function->object])
			table_remove(&symbols->function_index,
				     function->end ? function->start : UINT64_MAX,
				     function->object);
	}
	vec_for_each(cached, &symbols->function_at) {
		if (*cached && !symbols->images.at[symbols->functions.at[*cached - 1].object])
			*cached = 0;
	}
}

struct image *symbols_image(struct symbols *symbols, uint32_t object)
{
	struct image **image = vec_grow_to(&symbols->images, object);

	if (!*image)
		*image = image_open(&symbols->context.tasks->objects.all.at[object],
				    &symbols->context);
	return *image;
}

static uint32_t find_function(struct symbols *symbols, struct location location)
{
	struct symbol found;
	bool known =
		image_function(symbols_image(symbols, location.object), location.offset, &found);
	struct function fresh = { location.object };

	if (known)
		fresh = (struct function){ location.object, found.start, found.end, found.name,
					   found.is_plt };
	return table_element(&symbols->function_index, &symbols->functions,
			     known ? found.start : UINT64_MAX, location.object, fresh) -
	       symbols->functions.at;
}

uint32_t symbols_function(struct symbols *symbols, uint32_t location)
{
	uint32_t *cached = vec_grow_to(&symbols->function_at, location);

	if (!*cached)
		*cached = 1 + find_function(symbols, symbols->profile->locations.at[location]);
	return *cached - 1;
}

// Takes over `text`.
static const char *keep(struct symbols *symbols, char *text)
{
	const char *kept = pool_string(&symbols->names, text);

	free(text);
	return kept;
}

static const char *make_name(struct symbols *symbols, const struct function *function)
{
	const char *name;

	if (!function->symbol && !function->end)
		return keep(symbols, copy_string(UNKNOWN_FUNCTION));
	if (!function->symbol)
		return keep(symbols,
			    format_string("[unnamed %#" PRIx64 "]",
					  image_address(symbols_image(symbols, function->object),
							function->start)));
	name = keep(symbols, demangle(function->symbol));
	return function->is_plt ? keep(symbols, format_string("%s@plt", name)) : name;
}

const char *symbols_name(struct symbols *symbols, uint32_t function)
{
	struct function *entry = &symbols->functions.at[function];

	if (!entry->name)
		entry->name = make_name(symbols, entry);
	return entry->name;
}

const char *symbols_name_at(struct symbols *symbols, uint32_t location)
{
	return symbols_name(symbols, symbols_function(symbols, location));
}

uint64_t symbols_offset(struct symbols *symbols, uint32_t location)
{
	uint32_t index = symbols_function(symbols, location);
	const struct function *function = &symbols->functions.at[index];

	return function->end ? symbols->profile->locations.at[location].offset - function->start
			     : 0;
}

static struct lines *lines_at(struct symbols *symbols, uint32_t location, uint64_t *address)
{
	struct location at = symbols->profile->locations.at[location];
	struct image *image = symbols_image(symbols, at.object);
	struct lines *lines = image_lines(image);

	*address = image_address(image, at.offset);
	return lines;
}

struct source_line symbols_line(struct symbols *symbols, uint32_t location)
{
	uint64_t address;
	struct lines *lines = lines_at(symbols, location, &address);

	return lines ? lines_find(lines, address) : (struct source_line){ 0 };
}

size_t symbols_frames(struct symbols *symbols, uint32_t location,
		      struct source_frame frames[MAX_FRAMES])
{
	struct inlined_call calls[MAX_FRAMES - 1];
	uint64_t address;
	struct lines *lines = lines_at(symbols, location, &address);
	size_t count = lines ? lines_inlined(lines, address, calls, ARRAY_SIZE(calls)) : 0;

	frames[0].line = symbols_line(symbols, location);
	for (size_t i = 0; i < count; i++) {
		frames[i].function = keep(symbols, demangle(calls[count - 1 - i].name));
		frames[i + 1].line = calls[count - 1 - i].call;
	}
	frames[count].function = symbols_name_at(symbols, location);
	return count + 1;
}

struct decoded_branch symbols_branch(struct symbols *symbols, uint32_t location)
{
	struct location at = symbols->profile->locations.at[location];
	struct image *image = symbols_image(symbols, at.object);
	uint8_t code[DECODE_BYTES];
	size_t size = image_code(image, at.offset, code, sizeof(code));

	return decode_branch(code, size, gelf_getclass(image->binary.elf) == ELFCLASS32);
}

char *source_line_text(struct source_line line)
{
	const char *slash = line.path ? strrchr(line.path, '/') : NULL;

	return line.path ? format_string("%s:%d", slash ? slash + 1 : line.path, line.number)
			 : NULL;
}

char *symbols_place(struct symbols *symbols, uint32_t location)
{
	struct location at = symbols->profile->locations.at[location];
	struct image *image = symbols_image(symbols, at.object);
	char *line = source_line_text(symbols_line(symbols, location));

	if (line)
		return line;
	if (image->object.kind == OBJECT_OTHER || image->object.kind == OBJECT_KERNEL ||
	    image->object.kind == OBJECT_JIT)
		return format_string("%#" PRIx64, at.offset);
	return format_string("%s+%#" PRIx64, image->object.name, image_address(image, at.offset));
}
