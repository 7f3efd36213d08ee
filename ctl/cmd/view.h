// SPDX-License-Identifier: GPL-2.0-only
// The options that narrow an analysis, and those that say where symbols are and how to print.
#pragma once

#include "analysis/filter.h"
#include "cmd/options.h"
#include "symbols/search.h"

struct view_options {
	bool json;
	uint64_t limit; // 0 if not given
	struct filter filter;
	struct symbol_paths paths;
};

// --json and --limit.
extern const struct option_spec view_option_specs[];
// --tid, --command, --object, --time, --symbols and --kallsyms.
extern const struct option_spec filter_option_specs[];

// How many rows to show: JSON has them all unless the user says otherwise.
size_t view_limit(const struct view_options *options, size_t for_text);

int option_patterns(void *field, const char *text, struct error *error); // pattern_list, by commas

struct option_word {
	const char *word; // NULL ends a table
	unsigned int bits;
};

// Adds the bits of each word of a list. Letter case, a plural s, and - for _ make no difference.
int option_words(unsigned int *bits, const char *text, const struct option_word *words,
		 struct error *error);
// Sets the bit of exactly one word.
int option_one_word(unsigned int *bit, const char *text, const struct option_word *words,
		    struct error *error);
