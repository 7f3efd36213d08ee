// SPDX-License-Identifier: GPL-2.0-only
// Everything that the screens show. A running capture fills it, or a recording does.
#pragma once

#include "analysis/frame.h"
#include "analysis/live.h"

struct view {
	struct frame frame;
	struct live *live;
	const char *event;	 // what the samples are taken on
	const char *no_branches; // why there are no branch records, or NULL
	const char *no_tally;	 // why, if live_tally() has none for the screen on show
	const char *no_counters; // why the frames hold no figures, or NULL
	const char *no_uncore;	 // why the uncore was not asked for, or NULL
	const char *replaying;	 // the file being read, or NULL
	const char *recording;	 // the file being written, or NULL
	bool paused;
	bool ended;	   // the replay has no more intervals
	char notice[1024]; // news for the user, shown until the next key
};
