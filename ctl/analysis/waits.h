// SPDX-License-Identifier: GPL-2.0-only
// How long a piece of code may have waited for memory: for scattered loads, for stores, and for
// arrays that it streams through.
#pragma once

#include "analysis/tab.h"

struct waits {
	VEC(struct blamed {
		uint32_t instruction;
		enum cause cause;
		double most;
	})
	blamed;
	double streamed_bytes, used_bytes; // in all
};

// `path` is a pass through the region, and may be empty. The caller frees `waits->blamed`.
void waits_add(struct tab *tab, struct waits *waits, const struct annotation *annotation,
	       const struct region *region, const step_list *path);
