// SPDX-License-Identifier: GPL-2.0-only
// What a branch is, beyond what its instruction says.
#pragma once

#include "symbols/symbols.h"

enum thunk {
	THUNK_NONE,
	THUNK_INDIRECT,
	THUNK_RETURN,
};

// For when the code cannot be read: by a record's type, or its event's filter.
enum branch_kind site_kind_recorded(unsigned int type, uint64_t filter);
// The kind of retpoline thunk that a location lies in.
enum thunk site_kind_thunk(struct symbols *symbols, uint32_t location);
