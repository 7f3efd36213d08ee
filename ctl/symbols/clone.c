// SPDX-License-Identifier: GPL-2.0-only
// Takes known suffixes off the end of a name, one by one. Unknown ones stay, since Go's names are
// full of dots and "._omp_fn.0" is a function in its own right.
#include "symbols/clone.h"

#include <ctype.h>
#include <stdbool.h>

#include "base/alloc.h"

#define DEMANGLED_OPENING " [clone "

static const struct suffix {
	const char *word;
	bool bare;     // it may come without a number
	bool per_unit; // its number tells functions apart, not copies of one
} suffixes[] = {
	// GCC
	{ "constprop" },
	{ "isra" },
	{ "part" },
	{ "clone" },
	{ "simdclone" },
	{ "cold", true },
	{ "localalias", true },
	{ "lto_priv", .per_unit = true },
	// LLVM and BOLT
	{ "specialized" },
	{ "memprof" },
	{ "__part" },
	{ "argelim", true },
	{ "argprom", true },
	{ "warm", true },
	{ "llvm", .per_unit = true },
	{ "__uniq", .per_unit = true },
};

// A name, and the end of what is left of it.
struct stem {
	const char *text, *end;
};

// Takes `word` off the end, if it is there and is not all that is left.
static bool take(struct stem *stem, const char *word)
{
	size_t length = strlen(word);

	if ((size_t)(stem->end - stem->text) <= length ||
	    memcmp(stem->end - length, word, length) != 0)
		return false;
	stem->end -= length;
	return true;
}

static bool take_number(struct stem *stem)
{
	struct stem rest = *stem;

	while (rest.end > rest.text && isdigit((unsigned char)rest.end[-1]))
		rest.end--;
	if (rest.end == stem->end || !take(&rest, "."))
		return false;
	*stem = rest;
	return true;
}

// Takes off one suffix, with the brackets that a demangler puts around it.
static const struct suffix *take_suffix(struct stem *stem)
{
	struct stem inner = *stem;
	bool bracketed = take(&inner, "]"), numbered = false;

	while (take_number(&inner))
		numbered = true;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		struct stem rest = inner;

		if ((numbered || suffixes[i].bare) && take(&rest, suffixes[i].word) &&
		    take(&rest, ".") && (!bracketed || take(&rest, DEMANGLED_OPENING))) {
			*stem = rest;
			return &suffixes[i];
		}
	}
	return NULL;
}

char *clone_origin(const char *name)
{
	struct stem stem = { name, name + strlen(name) };

	while (take_suffix(&stem))
		continue;
	return format_string("%.*s", (int)(stem.end - name), name);
}

char *clone_unit_tag(const char *name)
{
	struct stem stem = { name, name + strlen(name) };
	const struct suffix *suffix;
	const char *tag = NULL;

	while ((suffix = take_suffix(&stem))) {
		if (suffix->per_unit)
			tag = strchr(stem.end, '.') + 1;
	}
	if (!tag)
		return NULL;
	name = strchr(tag, '.') + 1;
	return format_string("%.*s", (int)(name + strspn(name, "0123456789") - tag), tag);
}
