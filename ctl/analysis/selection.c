// SPDX-License-Identifier: GPL-2.0-only
// Sifts tallies by their stacks, looking at each location once.
#include "analysis/selection.h"

enum verdict {
	UNSEEN,
	UNWANTED,
	WANTED
};

static bool is_wanted(const struct selection *selection, struct symbols *symbols, uint32_t location)
{
	struct source_frame frames[MAX_FRAMES] = { { symbols_name_at(symbols, location) } };
	size_t count = selection->inlined ? symbols_frames(symbols, location, frames) : 1;

	while (count && !patterns_admit(selection->functions, frames[count - 1].function))
		count--;
	return count;
}

void selection_apply(const struct selection *selection, struct hotspots *hotspots,
		     struct symbols *symbols)
{
	VEC(uint8_t) verdicts = { 0 };
	size_t kept = 0;

	vec_for_each(tally, &hotspots->tallies) {
		size_t depth;
		const uint32_t *stack = hotspots_stack(hotspots, tally, &depth);
		bool wanted = !selection->functions->count;

		if (!filter_admits_object(selection->filter,
					  profile_object(symbols->profile, stack[0])))
			continue;
		for (size_t i = 0; i < depth && !wanted; i++) {
			uint8_t *verdict = vec_grow_to(&verdicts, stack[i]);

			if (*verdict == UNSEEN)
				*verdict =
					is_wanted(selection, symbols, stack[i]) ? WANTED : UNWANTED;
			wanted = *verdict == WANTED;
		}
		if (wanted)
			hotspots->tallies.at[kept++] = *tally;
	}
	hotspots->tallies.count = kept;
	vec_free(&verdicts);
}
