// SPDX-License-Identifier: GPL-2.0-only
// What the name of a function in the kernel or a system library gives away.
#pragma once

#include "pmu/downtime.h"

enum activity {
	ACTIVITY_NONE,
	ACTIVITY_IDLE,
	ACTIVITY_FAULTS,
	ACTIVITY_FILE_FAULTS,
	ACTIVITY_UNMAPPING,
	ACTIVITY_KERNEL_LOCKS,
	ACTIVITY_LOCKS,
	ACTIVITY_CONTENTION,
	ACTIVITY_HANDOVER,
	ACTIVITY_ALLOCATION,
	ACTIVITY_COPYING,
	ACTIVITY_LINKING,
	// These are settled as one of the above, or as none.
	ACTIVITY_NEW_PAGES, // for faults, but also for files and the network
	ACTIVITY_FUTEX,	    // for locks, but also for conditions
	ACTIVITY_SPIN_LOCK, // which has its waiting inside it
	ACTIVITY_THUNKS,    // which guard every return and indirect call in the kernel
	ACTIVITIES,
};

struct name_clue {
	uint8_t activity;
	bool covers_callees; // all that runs beneath it is a part of the activity
};

// The symbol is as its object spells it, and may be NULL.
struct name_clue activity_of_name(const char *symbol, bool kernel);
// What a thread in this function is about to wait for, or has waited for; or WAIT_KINDS.
enum wait_kind activity_wait_of_name(const char *symbol, bool kernel);
