// SPDX-License-Identifier: GPL-2.0-only
// Which sampled loads only wait for a line that another load fetches.
#pragma once

#include "analysis/memory.h"

#define NO_PAYER UINT32_MAX

struct payment {
	uint32_t payer; // a site that has no payer itself, or NO_PAYER
	double wait;	// the part of the site's waiting that no other load shares, in cycles
};

// One for each of the sites, for the caller to free.
struct payment *payers_settle(const struct memory *memory);
