// SPDX-License-Identifier: GPL-2.0-only
// What the mispredictions of a piece of code cost.
#pragma once

#include "analysis/tab.h"

// `path` is a pass through the region, which takes `pace` cycles at full throughput; it may be
// empty. `chain` is the loop's, or NULL. Returns whether most of the cost waits for that chain.
bool penalties_add(struct tab *tab, const struct annotation *annotation,
		   const struct region *region, const step_list *path, double pace,
		   const struct chain *chain);
