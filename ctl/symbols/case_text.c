// SPDX-License-Identifier: GPL-2.0-only
// A label makes no code, so the line table gives a statement below it. The label is sought upwards
// from there, as far as the end of the case before.
#include "symbols/case_text.h"

#include <ctype.h>

#define MAX_LINES_UP 12
#define MAX_SHOWN_BYTES 120

static size_t word_length(const char *line)
{
	size_t length = 0;

	while (isalnum((unsigned char)line[length]) || line[length] == '_')
		length++;
	return length;
}

static bool starts_with_word(const char *line, const char *word)
{
	return word_length(line) == strlen(word) && !strncmp(line, word, strlen(word));
}

// Interpreters hide their labels in macros, such as vmcase(OP_ADD) and TARGET(ADD).
static bool is_label_macro(const char *line, size_t length)
{
	static const char *const endings[] = { "case", "target", "label", "op", "opcode" };

	if (line[length + strspn(line + length, " ")] != '(' || strchr(line, ';'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t ending = strlen(endings[i]);

		if (length >= ending && !strncasecmp(line + length - ending, endings[i], ending))
			return true;
	}
	return false;
}

static bool is_label(const char *line)
{
	size_t length = word_length(line);

	return starts_with_word(line, "case") || is_label_macro(line, length) ||
	       (length && line[length] == ':' && line[length + 1] != ':');
}

static bool ends_case(const char *line)
{
	return starts_with_word(line, "break") || starts_with_word(line, "switch") ||
	       starts_with_word(line, "goto");
}

static char *labelled(struct source_text *text, uint32_t location, struct source_line line)
{
	const char *statement = source_text_line(text, location, line);

	if (!statement)
		return NULL;
	if (is_label(statement))
		return format_string("%.*s", MAX_SHOWN_BYTES, statement);
	for (int up = 0; up < MAX_LINES_UP && --line.number > 0; up++) {
		const char *above = source_text_line(text, location, line);

		if (is_label(above))
			return format_string("%.*s %.*s", MAX_SHOWN_BYTES, above, MAX_SHOWN_BYTES,
					     statement);
		if (ends_case(above))
			break;
	}
	return NULL;
}

char *case_text(struct source_text *text, uint32_t location)
{
	struct source_frame frames[MAX_FRAMES];
	size_t count = symbols_frames(text->symbols, location, frames);
	const char *statement;

	// The case may begin with an inlined call, and the interpreter may be inlined itself.
	for (size_t i = 0; i < count; i++) {
		char *found = labelled(text, location, frames[i].line);

		if (found)
			return found;
	}
	statement = source_text_line(text, location, source_own_line(text->symbols, location));
	return statement ? format_string("%.*s", MAX_SHOWN_BYTES, statement) : NULL;
}
