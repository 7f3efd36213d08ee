// SPDX-License-Identifier: GPL-2.0-only
// What the bytes that threads truly share are for, which decides what would end the sharing.
#pragma once

#include "analysis/sharing.h"

// Where a line holds several, a later one is the cause of the earlier.
enum role {
	ROLE_DATA,	// several threads write it, and no more is known
	ROLE_TOTAL,	// added to, and seldom read
	ROLE_GAUGE,	// raised and lowered, or added to and often read
	ROLE_PUBLISHED, // one thread writes it
	ROLE_INDICES,	// two such, of two threads that read each other's
	ROLE_TICKETS,
	ROLE_SWAPPED,
	ROLE_REFERENCES,
	ROLE_SIGNAL, // a condition variable, a semaphore or a barrier
	ROLE_LOCK,
};

struct shared_use {
	enum role role;
	const struct line_access *subject; // a write to those bytes; NULL if there is none
	const struct line_access *partner; // for indices, a write to the other
	bool atomic;
};

// The accesses must be judged, and in order of address. Those that belong to a contended lock or
// reference count cease to be bystanders, since nobody can move one field of a library's type.
struct shared_use role_find(access_list *accesses, struct symbols *symbols);
// "references"
const char *role_key(enum role role);
