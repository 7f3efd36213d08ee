// SPDX-License-Identifier: GPL-2.0-only
// What limits a loop.
#pragma once

#include "analysis/annotation.h"

// Fills in the figures, the chain and the verdict. `blocks` are the loop's own, and `path` the
// traced steps of a typical iteration.
void loop_judge(struct annotated_loop *loop, struct annotation *annotation,
		const index_list *blocks, const step_list *path);
// "chain", or NULL for LIMIT_UNKNOWN.
const char *limit_key(enum limit limit);
