// SPDX-License-Identifier: GPL-2.0-only
// Reads each source file once: from where it was compiled, or from the folder given for symbols.
#include "symbols/source_text.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "base/file.h"

#define MAX_SOURCE_BYTES (64 << 20)

static bool is_system_header(struct source_line line)
{
	return line.path && !strncmp(line.path, "/usr/", 5) && strstr(line.path, "/include/");
}

struct source_line source_own_line(struct symbols *symbols, uint32_t location)
{
	struct source_line line = symbols_line(symbols, location);
	struct source_frame frames[MAX_FRAMES];
	size_t count = is_system_header(line) ? symbols_frames(symbols, location, frames) : 0;

	for (size_t i = 1; i < count; i++) {
		if (frames[i].line.path && !is_system_header(frames[i].line))
			return frames[i].line;
	}
	return line;
}

char *source_own_place(struct symbols *symbols, uint32_t location)
{
	return source_line_text(source_own_line(symbols, location))
		       ?: symbols_place(symbols, location);
}

static char *compiled_path(struct image *image, uint64_t offset, const char *path)
{
	const char *folder = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Die unit, function;

	if (*path != '/' &&
	    lines_function(image_lines(image), image_address(image, offset), &unit, &function))
		folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
	return folder ? format_string("%s/%s", folder, path) : copy_string(path);
}

// Takes over `path`.
static void try_path(struct source_file *file, const struct image *image, char *path)
{
	struct stat source, binary;
	size_t size;

	if (!file->text) {
		file->text = file_read(path, MAX_SOURCE_BYTES, &size);
		file->newer = file->text && image->binary.path && !stat(path, &source) &&
			      !stat(image->binary.path, &binary) &&
			      source.st_mtime > binary.st_mtime;
	}
	free(path);
}

static void split_lines(struct source_file *file)
{
	for (char *line, *rest = file->text; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "\r")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		vec_push(&file->lines, line + strspn(line, " "));
	}
}

static struct source_file *find_file(struct source_text *text, uint32_t location, const char *path)
{
	struct location at = text->symbols->profile->locations.at[location];
	struct image *image = symbols_image(text->symbols, at.object);
	const char *given = image->context->paths.directory;
	struct source_file *fresh;
	char *compiled;

	vec_for_each(file, &text->files) {
		if (!strcmp(file->path, path))
			return file;
	}
	fresh = vec_grow_to(&text->files, text->files.count);
	fresh->path = path;
	if (given)
		try_path(fresh, image, format_string("%s/%s", given, basename(path)));
	compiled = compiled_path(image, at.offset, path);
	if (image->binary.pid && *compiled == '/')
		try_path(fresh, image,
			 format_string("/proc/%d/root%s", image->binary.pid, compiled));
	try_path(fresh, image, compiled);
	split_lines(fresh);
	return fresh;
}

const char *source_text_line(struct source_text *text, uint32_t location, struct source_line line)
{
	const struct source_file *file = line.path ? find_file(text, location, line.path) : NULL;

	return file && (size_t)line.number - 1 < file->lines.count ? file->lines.at[line.number - 1]
								   : NULL;
}

void source_text_free(struct source_text *text)
{
	vec_for_each(file, &text->files) {
		free(file->text);
		vec_free(&file->lines);
	}
	vec_free(&text->files);
}
