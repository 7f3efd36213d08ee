// SPDX-License-Identifier: GPL-2.0-only
// Which tallies an export keeps.
#pragma once

#include "analysis/hotspots.h"
#include "symbols/symbols.h"

struct selection {
	const struct filter *filter;   // for its objects, in which a stack must end
	const pattern_list *functions; // one of which a stack must pass through
	bool inlined;		       // inlined functions count as well
};

// Drops the other tallies. No more may be added afterwards.
void selection_apply(const struct selection *selection, struct hotspots *hotspots,
		     struct symbols *symbols);
