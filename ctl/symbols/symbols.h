// SPDX-License-Identifier: GPL-2.0-only
// Names, source lines and code for a profile's locations. Nothing is loaded until it is asked for,
// and nothing twice. Names are untrusted, and last until symbols_free().
#pragma once

#include "profile/profile.h"
#include "symbols/decode.h"
#include "symbols/image.h"

#define UNKNOWN_FUNCTION "[unknown]"
#define MAX_FRAMES 32

struct function {
	uint32_t object;
	uint64_t start, end; // offsets into the object; both 0 for all that no function covers
	const char *symbol;  // as the object spells it, or NULL
	bool is_plt;
	const char *name; // see symbols_name()
};

// A position in a function's source.
struct source_frame {
	const char *function;
	struct source_line line;
};

struct symbols {
	struct profile *profile;
	VEC(struct function) functions;
	VEC(struct image *) images; // by object; NULL until needed

	// The rest is private.
	struct image_context context;

	VEC(uint32_t) function_at; // by location, plus one
	struct table function_index;
	struct pool names;
};

// `paths` may be NULL. Make a new one after profile_compact().
struct symbols *symbols_new(struct profile *profile, const struct symbol_paths *paths);
void symbols_free(struct symbols *symbols);
// For a long run: forgets what came from files that have since changed. Their functions get new
// indexes.
void symbols_refresh(struct symbols *symbols);

struct image *symbols_image(struct symbols *symbols, uint32_t object);
// An index into `functions`.
uint32_t symbols_function(struct symbols *symbols, uint32_t location);
// Demangled. A stripped function is "[unnamed 0x1130]".
const char *symbols_name(struct symbols *symbols, uint32_t function);
const char *symbols_name_at(struct symbols *symbols, uint32_t location);
// The distance from the start of the function, or 0 if that is not known.
uint64_t symbols_offset(struct symbols *symbols, uint32_t location);
struct source_line symbols_line(struct symbols *symbols, uint32_t location);
// The inlined functions around a location, innermost first, and last the real one.
size_t symbols_frames(struct symbols *symbols, uint32_t location,
		      struct source_frame frames[MAX_FRAMES]);
struct decoded_branch symbols_branch(struct symbols *symbols, uint32_t location);

// "main.cpp:31", or NULL if the line is not known. The caller frees it.
char *source_line_text(struct source_line line);
// That, or else "libfoo.so+0x1a2b".
char *symbols_place(struct symbols *symbols, uint32_t location);
