// SPDX-License-Identifier: GPL-2.0-only
// The live feed of `top`. It samples what the screen on show needs, and starts a new capture to
// change that, to go on after a pause, or to begin a recording with all the mappings.
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "analysis/meter.h"
#include "base/clock.h"
#include "base/text.h"
#include "cmd/recipes.h"
#include "cmd/top.h"
#include "cmd/top_backlog.h"
#include "cmd/top_recorder.h"
#include "pmu/timer.h"
#include "symbols/kernel.h"

#define DEFAULT_FREQUENCY 1000
#define SHORTEST_LAST_INTERVAL 10 // in percent

struct live_feed {
	struct feed feed;
	const struct top_options *options;
	bool interactive;
	struct target_options target;
	uint64_t end_ns; // or 0
	struct pmu_hardware hardware;
	bool timer;
	struct error no_pmu; // why the timer stands in; empty if the user asked for it
	struct kernel kernel;
	struct recorder recorder;
	bool uncore;
	enum sampling_purpose refused; // SAMPLING_TIME if none was
	struct error refusal, uncore_refused;

	// Of the current capture.
	enum sampling_purpose purpose;
	struct plan plan;
	struct capture *capture;
	struct meter *meter;
	uint64_t interval; // the one being counted, from 1
	struct backlog backlog;
	bool closing; // the interval ends once the backlog is worked off
	bool ended, warned;
};

static void add_notice(struct view *view, const char *text)
{
	size_t used = strlen(view->notice);

	if (!strstr(view->notice, text))
		snprintf(view->notice + used, sizeof(view->notice) - used, "%s%s", used ? "; " : "",
			 text);
}

static void print_notice(struct view *view)
{
	if (!*view->notice)
		return;
	fputs("pmuscope: ", stderr);
	text_print(stderr, view->notice, 0);
	fputc('\n', stderr);
	*view->notice = '\0';
}

static void stop(struct live_feed *self)
{
	live_free(self->feed.view.live);
	meter_free(self->meter);
	if (self->capture)
		capture_finish(self->capture);
	plan_free(&self->plan);
	self->feed.view.live = NULL;
	self->meter = NULL;
	self->capture = NULL;
}

static int build_plan(struct live_feed *self, struct plan *plan, enum sampling_purpose purpose,
		      struct error *error)
{
	const struct top_options *options = self->options;
	struct sampler_request sampler = { options->event ?: "cycles", 0,
					   options->frequency ?: DEFAULT_FREQUENCY };
	struct request request = {
		.samplers = &sampler,
		.sampler_count = purpose == SAMPLING_TIME,
		// The other two need the counters for themselves.
		.metrics = purpose != SAMPLING_CODE && purpose != SAMPLING_ARITHMETIC,
		.uncore = self->uncore,
		.per_process = capture_follows_processes(&self->target, NULL),
		.imprecise = options->imprecise,
		.privilege = sampling_privilege(),
		.fields = sampling_fields(purpose),
		.branches = purpose == SAMPLING_BRANCHES ? PERF_SAMPLE_BRANCH_ANY : 0,
	};

	if (self->timer && purpose != SAMPLING_TIME)
		return fail(error, "%s",
			    *self->no_pmu.text ? self->no_pmu.text
					       : "a timer cannot sample this; leave out -e");
	if (purpose != SAMPLING_TIME)
		return recipes_plan(plan, purpose, &self->hardware, request,
				    (struct sampler_request){ 0 }, error);
	if (self->timer)
		return sampling_plan_timer(plan, request,
					   *self->no_pmu.text ? self->no_pmu.text : NULL, error);
	return plan_build(plan, &self->hardware, &request, error);
}

static int start_plan(struct live_feed *self, enum sampling_purpose purpose, struct error *error)
{
	uint64_t now = clock_ns();

	if (self->end_ns)
		self->target.duration_ns = self->end_ns > now ? self->end_ns - now : 1;
	plan_free(&self->plan);
	if (build_plan(self, &self->plan, purpose, error))
		return -1;
	self->purpose = purpose;
	self->capture = capture_start(&self->plan, &self->target, NULL, error);
	return self->capture ? 0 : -1;
}

// Another program may be using the uncore, which is no reason to show nothing.
static int start_capture(struct live_feed *self, enum sampling_purpose purpose, struct error *error)
{
	struct error refusal;

	if (!start_plan(self, purpose, error))
		return 0;
	if (!self->plan.uncore.count)
		return -1;
	refusal = *error;
	self->uncore = false;
	if (start_plan(self, purpose, error)) {
		self->uncore = true;
		return -1;
	}
	error_set(&self->uncore_refused, "Unavailable: %s.", refusal.text);
	self->feed.view.no_uncore = self->uncore_refused.text;
	return 0;
}

static int start(struct live_feed *self, enum sampling_purpose purpose, struct error *error)
{
	struct view *view = &self->feed.view;
	struct source *source;

	if (start_capture(self, purpose, error)) {
		if (purpose == SAMPLING_TIME || !self->interactive)
			return -1;
		self->refused = purpose;
		error_set(&self->refusal, "Unavailable: %s.", error->text);
		if (start_capture(self, SAMPLING_TIME, error))
			return -1;
	}
	source = recorder_attach(&self->recorder, session_source(capture_session(self->capture)),
				 error);
	if (!source)
		return -1;
	self->meter = meter_new(capture_session(self->capture), &self->plan);
	self->interval = 1;
	self->backlog = (struct backlog){ 0 };
	self->closing = false;
	view->live = live_new(source, top_window(self->interactive));
	live_borrow_kernel(view->live, &self->kernel);
	view->event = self->plan.samplers.at[0].name;
	view->paused = false;
	vec_for_each(note, &self->plan.notes)
		add_notice(view, *note);
	return 0;
}

// Keeps at least one, for the capture to say that it is gone.
static void forget_exited(struct session_scope *scope)
{
	size_t kept = 0;

	vec_for_each(pid, &scope->pids) {
		if (!kill(*pid, 0) || errno != ESRCH)
			scope->pids.at[kept++] = *pid;
	}
	if (kept)
		scope->pids.count = kept;
}

static int restart(struct live_feed *self, enum sampling_purpose purpose, struct error *error)
{
	stop(self);
	forget_exited(&self->target.scope);
	self->refused = SAMPLING_TIME;
	return start(self, purpose, error);
}

// Why the capture does not take what a screen needs.
static const char *explain_lack(const struct live_feed *self, enum sampling_purpose purpose)
{
	if (self->refused && self->refused == purpose)
		return self->refusal.text;
	if (purpose == SAMPLING_CODE && self->options->event)
		return "Counts, misses and verdicts are not sampled with -e.";
	if (self->recorder.path)
		return "This recording keeps to the samples that it began with. Press w to end it.";
	if (self->feed.view.paused)
		return "This screen's samples are taken only while it is open. Press Space to go on.";
	return "Unavailable: this CPU cannot sample what this screen needs.";
}

static void describe_state(struct live_feed *self, struct live_focus focus)
{
	struct view *view = &self->feed.view;

	if (!view->paused)
		live_set_focus(view->live, live_suits(view->live, focus.purpose)
						   ? focus
						   : (struct live_focus){ SAMPLING_TIME });
	view->recording = self->recorder.path;
	view->no_branches = self->plan.branches ? NULL : explain_lack(self, SAMPLING_BRANCHES);
	view->no_tally = explain_lack(self, focus.purpose);
}

static void warn_once(struct live_feed *self)
{
	const struct session *session = capture_session(self->capture);
	bool guest = session_state(session) & PMUSCOPE_STATE_GUEST;

	if (self->warned || (!guest && !session_sideband_lost(session)))
		return;
	self->warned = true;
	add_notice(
		&self->feed.view,
		guest ? "threads that run KVM guests get no precise samples; --no-precise covers them"
		      : "reports of processes and mappings were lost, so some samples may lack a name");
}

static enum feed_event finish_interval(struct live_feed *self, struct error *error)
{
	const struct session *session = capture_session(self->capture);
	struct view *view = &self->feed.view;
	bool drained = self->closing;

	self->closing = false;
	// The timer's load comes from its samples.
	if (self->timer && !drained && live_drain(view->live, error))
		return FEED_FAILED;
	meter_read(self->meter, &view->frame, !self->ended);
	if ((!drained && live_drain(view->live, error)) ||
	    recorder_add_frame(&self->recorder, &view->frame, error))
		return FEED_FAILED;
	live_advance(view->live);
	// After a delay, such as Ctrl-Z, there is no catching up, and no sliver of an interval.
	while (session_interval_due(session, self->interval) <
	       clock_ns() + self->target.scope.interval_ns / 4)
		self->interval++;
	warn_once(self);
	if (!self->interactive)
		print_notice(view);
	return FEED_FRAME;
}

static enum feed_event finish_capture(struct live_feed *self, struct error *error)
{
	self->ended = true;
	if (self->feed.view.paused ||
	    100 * meter_elapsed_ns(self->meter) <
		    SHORTEST_LAST_INTERVAL * self->target.scope.interval_ns)
		return FEED_ENDED;
	return finish_interval(self, error);
}

static enum feed_event wait_for_frame(struct feed *feed, struct error *error)
{
	struct live_feed *self = container_of(feed, struct live_feed, feed);
	uint64_t due = feed->view.paused ? UINT64_MAX
					 : session_interval_due(capture_session(self->capture),
								self->interval);

	while (!self->ended) {
		int interrupted = backlog_work_off(&self->backlog, feed->view.live, error);
		enum capture_event event;
		bool over;

		if (interrupted)
			return interrupted < 0 ? FEED_FAILED : FEED_INPUT;
		if (self->closing)
			return finish_interval(self, error);
		event = capture_wait(self->capture, due, self->interactive ? STDIN_FILENO : -1,
				     error);
		if (event == CAPTURE_FAILED)
			return FEED_FAILED;
		if (event == CAPTURE_ENDED)
			return finish_capture(self, error);
		over = clock_ns() >= due;
		if (!over && event != CAPTURE_RECORDS)
			return FEED_INPUT;
		if (self->interactive) {
			self->backlog = (struct backlog){ true, over };
			self->closing = over;
		} else if (over) {
			return finish_interval(self, error);
		} else if (live_drain(feed->view.live, error)) {
			return FEED_FAILED;
		}
	}
	return FEED_ENDED;
}

static int finish_recording(struct live_feed *self, struct error *error)
{
	struct view *view = &self->feed.view;

	if (self->recorder.writer && live_drain(view->live, error))
		return -1;
	return recorder_finish(&self->recorder, view->notice, sizeof(view->notice), error);
}

static int toggle_pause(struct live_feed *self, enum sampling_purpose purpose, struct error *error)
{
	struct view *view = &self->feed.view;

	if (view->paused)
		return restart(self, purpose, error);
	if (view->recording) {
		add_notice(view, "A recording cannot pause. Press w to end it.");
		return 0;
	}
	view->paused = true;
	self->closing = false;
	return session_stop(capture_session(self->capture), error);
}

static int toggle_recording(struct live_feed *self, enum sampling_purpose purpose,
			    struct error *error)
{
	struct error refusal;

	if (self->recorder.path)
		return finish_recording(self, error);
	if (!recorder_create(&self->recorder, NULL, &refusal))
		return restart(self, purpose, error);
	add_notice(&self->feed.view, refusal.text);
	return 0;
}

static int obey(struct feed *feed, enum tui_request request, struct live_focus focus,
		struct error *error)
{
	struct live_feed *self = container_of(feed, struct live_feed, feed);
	enum sampling_purpose purpose = focus.purpose;

	// Whoever names an event wants to see which instructions cause it.
	if (purpose == SAMPLING_CODE && self->options->event)
		purpose = SAMPLING_TIME;
	if (self->ended)
		return 0;
	if ((request == TUI_PAUSE && toggle_pause(self, purpose, error)) ||
	    (request == TUI_RECORD && toggle_recording(self, purpose, error)))
		return -1;
	if (!feed->view.paused && !self->recorder.path && purpose != self->purpose &&
	    (!self->refused || purpose != self->refused) && restart(self, purpose, error))
		return -1;
	describe_state(self, focus);
	return 0;
}

static int close_feed(struct feed *feed, struct error *error)
{
	struct live_feed *self = container_of(feed, struct live_feed, feed);
	int result;

	*feed->view.notice = '\0';
	result = finish_recording(self, error);
	print_notice(&feed->view);
	stop(self);
	kernel_free(&self->kernel);
	frame_free(&feed->view.frame);
	free(self);
	return result;
}

static void describe_target(struct frame *frame, const struct target_options *target)
{
	char *scope = capture_describe(target, NULL);
	struct machine machine;

	machine_identify(&machine);
	snprintf(frame->machine, sizeof(frame->machine), "%s", machine.name);
	gethostname(frame->host, sizeof(frame->host) - 1);
	snprintf(frame->scope, sizeof(frame->scope), "%s", scope);
	free(scope);
}

static int choose_timer_or_pmu(struct live_feed *self, struct error *error)
{
	const char *event = self->options->event;

	self->timer = event && timer_is_named(event);
	if (!self->timer && capture_hardware(&self->hardware, error)) {
		if (event)
			return fail(error, "%s. Without -e, a timer takes the samples",
				    error->text);
		self->timer = true;
		self->no_pmu = *error;
	}
	if (self->timer)
		self->feed.view.no_uncore =
			"Unavailable: a timer takes the samples, and nothing is counted.";
	return 0;
}

static int begin(struct live_feed *self, struct error *error)
{
	const struct top_options *options = self->options;

	if (choose_timer_or_pmu(self, error) ||
	    (options->output && recorder_create(&self->recorder, options->output, error)))
		return -1;
	kernel_load_running(&self->kernel);
	if (start(self, options->branches ? SAMPLING_BRANCHES : SAMPLING_TIME, error))
		return -1;
	if (options->target.duration_ns)
		self->end_ns = session_start_ns(capture_session(self->capture)) +
			       options->target.duration_ns;
	describe_state(self, (struct live_focus){ self->purpose });
	return 0;
}

struct feed *top_capture_open(const struct top_options *options, bool interactive,
			      struct error *error)
{
	struct live_feed *self = allocate(1, sizeof(*self));
	struct session_scope *scope = &self->target.scope;
	struct error later;

	self->feed = (struct feed){ .wait = wait_for_frame, .obey = obey, .close = close_feed };
	self->options = options;
	self->interactive = interactive;
	self->target = options->target;
	scope->interval_ns = options->interval_ns ? options->interval_ns : NS_PER_SECOND;
	self->uncore = !scope->pids.count && !scope->cgroup && !cpuset_count(&scope->cpus);
	if (!self->uncore)
		self->feed.view.no_uncore =
			"Unavailable: all the CPUs of a socket share these units, "
			"so they are counted only without -p, -G and -C.";
	describe_target(&self->feed.view.frame, &self->target);
	if (!begin(self, error))
		return &self->feed;
	close_feed(&self->feed, &later);
	return NULL;
}
