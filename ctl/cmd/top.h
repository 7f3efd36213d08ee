// SPDX-License-Identifier: GPL-2.0-only
// What the parts of `top` share: its options, and the feeds that fill its view.
#pragma once

#include "cmd/capture.h"
#include "tui/tui.h"

struct top_options {
	struct target_options target;
	uint64_t interval_ns;
	uint64_t intervals;
	uint64_t frequency;
	const char *event, *input, *output;
	bool branches, imprecise, plain, json;
};

enum feed_event {
	FEED_FAILED = -1,
	FEED_ENDED,
	FEED_FRAME, // the view holds a new interval
	FEED_INPUT, // a key may be waiting, or the window has changed
};

// A running capture, or a recording.
struct feed {
	struct view view;
	enum feed_event (*wait)(struct feed *feed, struct error *error);
	// Carries out what a key asked for. `focus` is tui_focus().
	int (*obey)(struct feed *feed, enum tui_request request, struct live_focus focus,
		    struct error *error);
	// Frees the feed. Sets the error only if it fails.
	int (*close)(struct feed *feed, struct error *error);
};

// Only an interactive feed watches standard input. Its functions cover the last few intervals,
// which steadies the rows; otherwise each interval stands alone.
struct feed *top_capture_open(const struct top_options *options, bool interactive,
			      struct error *error);
struct feed *top_replay_open(const struct top_options *options, bool interactive,
			     struct error *error);

// The window for live_new(), one of whose intervals has only just begun when a frame is shown.
static inline unsigned int top_window(bool interactive)
{
	return 1 + (interactive ? 3 : 1);
}
