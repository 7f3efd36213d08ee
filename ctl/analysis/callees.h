// SPDX-License-Identifier: GPL-2.0-only
// What the functions that a loop calls add to its account.
#pragma once

#include "analysis/tab.h"

// Serves one function's loops. All zeros but for the caller is empty.
struct callees {
	const struct annotation *caller;

	// The rest is private.
	VEC(struct tab) tabs;
	struct table index; // of the tabs, by function
	unsigned int depth;
};

// Adds the region's share of all that it calls, directly or not.
void callees_add(struct tab *tab, struct callees *callees, const struct region *region);
void callees_free(struct callees *callees);
