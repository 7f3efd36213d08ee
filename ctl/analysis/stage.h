// SPDX-License-Identifier: GPL-2.0-only
// Makes a loop's path into a probe that runs as the loop does, on made-up data.
#pragma once

#include "analysis/arrays.h"
#include "probe/stopwatch.h"

struct stage {
	const struct flow *flow;
	const step_list *path;
	struct probe probe;
	index_list sources; // for each of the probe's steps, that of the path
	bool cut;	    // an access on a chain had to be pinned, so the chain is not all there

	// The rest is private.
	struct roles roles;
	struct arrays arrays;
	enum {
		INDEXES_RANDOM,
		INDEXES_SMALL,
		INDEXES_ZERO
	} indexes;
};

// Returns NULL, or why the loop cannot be timed. Either way the stage must be freed.
const char *stage_build(struct stage *stage, const struct flow *flow, const step_list *path);
void stage_free(struct stage *stage);
// Changes the stage's probe, or a copy of it, so that it may not fault that way again. Returns
// whether there was anything to change.
bool stage_mend(struct stage *stage, struct probe *probe, struct timing fault);

static inline const struct step *stage_source(const struct stage *stage, size_t index)
{
	return &stage->path->at[stage->sources.at[index]];
}
