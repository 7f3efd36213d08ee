// SPDX-License-Identifier: GPL-2.0-only
// The feed of `top -i`: a recording, cut into intervals by the frames that `top` saved in it.
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/top.h"
#include "cmd/top_backlog.h"
#include "perfdata/note.h"
#include "perfdata/read.h"
#include "report/frame_json.h"

#define LONGEST_WAIT_SECONDS 5

struct replay {
	struct feed feed;
	const struct top_options *options;
	bool interactive;
	struct note_reader reader;
	struct live_focus focus;
	uint64_t due_ns;
};

static void close_file(struct replay *replay)
{
	struct view *view = &replay->feed.view;

	if (!view->live)
		return;
	live_free(view->live);
	perfdata_close(note_reader_finish(&replay->reader));
	frame_free(&view->frame);
	view->live = NULL;
}

static void describe_events(struct replay *replay)
{
	const struct source *source = &replay->reader.relay.source;
	struct view *view = &replay->feed.view;

	view->event = source->events.count ? source->events.at[0].name : "no event";
	view->no_branches =
		source->events.count
			? "This recording has no branch records. To save them, use -b, or "
			  "press w on the Branches screen of a live view."
			: NULL;
	vec_for_each(event, &source->events) {
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			view->no_branches = NULL;
	}
}

static int open_file(struct replay *replay, struct error *error)
{
	struct source *source = perfdata_open(replay->options->input, error);
	struct view *view = &replay->feed.view;

	if (!source)
		return -1;
	close_file(replay);
	note_reader_init(&replay->reader, source);
	view->live = live_new(&replay->reader.relay.source, top_window(replay->interactive));
	live_set_focus(view->live, replay->focus);
	view->ended = false;
	describe_events(replay);
	return 0;
}

// Returns 1 with a new frame, 0 at the end, or -1.
static int step(struct replay *replay, struct error *error)
{
	struct view *view = &replay->feed.view;
	uint64_t pace = replay->options->interval_ns, now;
	const char *note;

	if (view->ended)
		return 0;
	if (live_drain(view->live, error))
		return -1;
	describe_events(replay);
	note = note_reader_take(&replay->reader);
	if (!note) {
		view->ended = true;
		if (replay->reader.relay.source.origin.cut)
			snprintf(view->notice, sizeof(view->notice),
				 "The recording was cut short.");
		if (view->frame.number)
			return 0;
		view->no_counters = "Counters are unavailable: only top saves them. These are the "
				    "samples of the whole recording.";
		frame_complete(&view->frame);
		return 1;
	}
	if (frame_from_json(&view->frame, note, error))
		return fail(error, "%s: %s", view->replaying, error->text);
	live_advance(view->live);
	if (!pace)
		pace = (uint64_t)(fmin(view->frame.length, LONGEST_WAIT_SECONDS) * NS_PER_SECOND);
	now = clock_ns();
	replay->due_ns = (now - replay->due_ns < pace ? replay->due_ns : now) + pace;
	return 1;
}

// Samples make sense only after the mappings before them, so the way back is from the start.
static int read_again(struct replay *replay, uint64_t intervals, struct error *error)
{
	int result = 1;

	if (open_file(replay, error))
		return -1;
	while (result > 0 && replay->feed.view.frame.number < intervals)
		result = step(replay, error);
	return result < 0 ? -1 : 0;
}

static int step_back(struct replay *replay, struct error *error)
{
	uint64_t number = replay->feed.view.frame.number;

	if (number < 2 || !replay->reader.relay.source.origin.size)
		return 0;
	return read_again(replay, number - 1, error);
}

// Only the screen on show has its samples tallied, so a new one needs them once more.
static int refocus(struct replay *replay, struct live_focus focus, struct error *error)
{
	static const char *const lacks[] = {
		[SAMPLING_MEMORY] =
			"This recording has no samples of loads or stores. To save them, press w on this screen of a live view, or use 'pmuscope record --for mem'.",
		[SAMPLING_CODE] =
			"This recording has no execution counts or loads. To save them, press w on this screen of a live view, or use 'pmuscope record --for annotate'.",
		[SAMPLING_ARITHMETIC] =
			"This recording does not tell how often code ran. To save that, press w on this screen of a live view, or use 'pmuscope record --for ops'.",
	};
	struct view *view = &replay->feed.view;

	view->no_tally = lacks[focus.purpose];
	if (!live_suits(view->live, focus.purpose) || live_tally(view->live, focus))
		return 0;
	if (!replay->reader.relay.source.origin.size) {
		view->no_tally =
			"This screen reads the recording again, which a pipe does not allow.";
		return 0;
	}
	replay->focus = focus;
	return read_again(replay, view->ended ? UINT64_MAX : view->frame.number, error);
}

static enum feed_event wait_for_frame(struct feed *feed, struct error *error)
{
	struct replay *replay = container_of(feed, struct replay, feed);
	struct pollfd input = { STDIN_FILENO, POLLIN };
	uint64_t now = clock_ns();
	int wait_ms = (int)(fmin(replay->due_ns > now ? (double)(replay->due_ns - now) : 0, 1e15) /
			    NS_PER_MS);
	int result;

	if (replay->interactive &&
	    poll(&input, 1, feed->view.paused || feed->view.ended ? -1 : wait_ms))
		return FEED_INPUT;
	// A drain stops at the next frame, so taking it up again needs no memory of how far it got.
	result = replay->interactive
			 ? backlog_work_off(&(struct backlog){ true, true }, feed->view.live, error)
			 : 0;
	if (result > 0)
		return FEED_INPUT;
	result = result ?: step(replay, error);
	if (result < 0)
		return FEED_FAILED;
	// On a terminal the last interval stays on show, unless a count says when to leave.
	return result || (replay->interactive && !replay->options->intervals) ? FEED_FRAME
									      : FEED_ENDED;
}

static int obey(struct feed *feed, enum tui_request request, struct live_focus focus,
		struct error *error)
{
	struct replay *replay = container_of(feed, struct replay, feed);

	if (request == TUI_SAMPLERS)
		return refocus(replay, focus, error);
	if (request == TUI_PAUSE)
		feed->view.paused = !feed->view.paused;
	if (request != TUI_EARLIER && request != TUI_LATER)
		return 0;
	feed->view.paused = true;
	return (request == TUI_LATER ? step : step_back)(replay, error) < 0 ? -1 : 0;
}

static int close_feed(struct feed *feed, struct error *error)
{
	struct replay *replay = container_of(feed, struct replay, feed);

	if (!replay->interactive && *feed->view.notice)
		fprintf(stderr, "pmuscope: %s\n", feed->view.notice);
	close_file(replay);
	free(replay);
	return 0;
}

struct feed *top_replay_open(const struct top_options *options, bool interactive,
			     struct error *error)
{
	struct replay *replay = allocate(1, sizeof(*replay));

	replay->feed =
		(struct feed){ { .replaying = options->input }, wait_for_frame, obey, close_feed };
	replay->options = options;
	replay->interactive = interactive;
	if (!open_file(replay, error))
		return &replay->feed;
	free(replay);
	return NULL;
}
