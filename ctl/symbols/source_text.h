// SPDX-License-Identifier: GPL-2.0-only
// The text of source lines, from the files that the debug information names.
#pragma once

#include "symbols/symbols.h"

// All zeros but for the symbols is a new one.
struct source_text {
	struct symbols *symbols;
	VEC(struct source_file {
		const char *path; // as the debug information has it
		char *text;	  // NULL if it was not found
		VEC(const char *) lines;
		bool newer; // than the binary, so that its lines may have moved
	})
	files;
};

// The line of a location, or where that is inlined from a system header, the line that calls it.
struct source_line source_own_line(struct symbols *symbols, uint32_t location);
// As symbols_place(), with that line.
char *source_own_place(struct symbols *symbols, uint32_t location);
// The untrusted line without its indentation, or NULL. It lasts until source_text_free().
const char *source_text_line(struct source_text *text, uint32_t location, struct source_line line);
void source_text_free(struct source_text *text);
