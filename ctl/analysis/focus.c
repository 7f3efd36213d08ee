// SPDX-License-Identifier: GPL-2.0-only
// A sparse bitmap of unwanted code, small enough to stay in the cache.
#include "analysis/focus.h"

#define GRANULE 16
#define CHUNK (UINT64_C(64) * GRANULE)

enum verdict_on_function {
	UNJUDGED,
	TALLIED,
	SKIPPED,
};

bool focus_names(const pattern_list *patterns, const char *name)
{
	char *bare = format_string("%.*s", (int)strcspn(name, "(."), name);
	bool named = patterns_admit(patterns, name) || patterns_admit(patterns, bare);

	vec_for_each(pattern, patterns)
		named |= !strcmp(*pattern, name);
	free(bare);
	return named;
}

bool focus_excludes(const struct focus *focus, const struct profile *profile,
		    const struct sample *sample)
{
	const struct mapping *mapping;
	uint64_t offset;
	uint32_t chunk;

	if (!focus->chunks.count)
		return false;
	mapping = space_find(profile_space(profile, sample, sample->ip), sample->ip);
	if (!mapping || !profile_mode_fits(sample, &profile->tasks.objects.all.at[mapping->object]))
		return false;
	offset = sample->ip + mapping->bias;
	chunk = table_find(&focus->chunk_index, offset / CHUNK, mapping->object);
	return chunk != TABLE_NONE && focus->chunks.at[chunk] >> (offset % CHUNK / GRANULE) & 1;
}

// The extent of an unnamed function comes from the unwind index, and may hold named ones.
static bool may_skip(const struct focus *focus, struct symbols *symbols, uint32_t index)
{
	const struct function *function = &symbols->functions.at[index];

	if (!function->end ||
	    (!function->symbol && image_has_symbols(symbols_image(symbols, function->object),
						    function->start, function->end)))
		return false;
	return !focus_names(focus->patterns, symbols_name(symbols, index));
}

void focus_learn(struct focus *focus, struct symbols *symbols, uint32_t location)
{
	struct location at = symbols->profile->locations.at[location];
	uint64_t start = at.offset - at.offset % CHUNK, *chunk;
	const struct function *function;
	uint8_t *verdict;
	uint32_t index;

	if (!focus->patterns || !focus->patterns->count)
		return;
	index = symbols_function(symbols, location);
	verdict = vec_grow_to(&focus->verdicts, index);
	if (*verdict == UNJUDGED)
		*verdict = may_skip(focus, symbols, index) ? SKIPPED : TALLIED;
	if (*verdict != SKIPPED)
		return;
	function = &symbols->functions.at[index];
	chunk = table_element(&focus->chunk_index, &focus->chunks, start / CHUNK, at.object, 0);
	for (unsigned int i = 0; i < CHUNK / GRANULE; i++, start += GRANULE) {
		if (start >= function->start && start + (GRANULE - 1) < function->end)
			*chunk |= UINT64_C(1) << i;
	}
}

void focus_free(struct focus *focus)
{
	table_free(&focus->chunk_index);
	vec_free(&focus->chunks);
	vec_free(&focus->verdicts);
}
