// SPDX-License-Identifier: GPL-2.0-only
// `top`: shows what a feed collects, on a terminal, as plain text or as JSON.
#include "cmd/top.h"

#include <unistd.h>

#include "base/clock.h"
#include "cmd/commands.h"
#include "report/branches.h"
#include "report/frame_json.h"
#include "tui/plain.h"

#define MIN_INTERVAL_MS 50
#define JSON_FUNCTIONS 10
#define JSON_SITES 50

static json_t *functions_json(struct live *live, int cpu)
{
	json_t *array = json_array();
	live_rows rows = { 0 };

	live_functions(live, (struct live_scope){ cpu, LIVE_ANY }, JSON_FUNCTIONS, &rows);
	vec_for_each(row, &rows)
		json_array_append_new(array,
				      json_pack("{so so sI so}", "symbol", json_text(row->name),
						"object", json_text(row->object), "samples",
						(json_int_t)row->samples, "share",
						json_number_or_null(row->share)));
	vec_free(&rows);
	return array;
}

static void print_json(const struct view *view, bool branches)
{
	json_t *root = frame_to_json(&view->frame), *cpu;
	size_t index;

	json_object_set_new(root, "event", json_text(view->event));
	json_object_set_new(root, "functions", functions_json(view->live, LIVE_ANY));
	json_array_foreach(json_object_get(root, "cpus"), index, cpu)
		json_object_set_new(cpu, "functions",
				    functions_json(view->live, view->frame.cpus.at[index].cpu));
	if (branches) {
		struct branch_table table = { 0 };

		live_branches(view->live, BRANCH_KINDS_GUESSED, &table);
		json_object_set_new(root, "branches",
				    branches_json(&table, live_symbols(view->live), JSON_SITES));
		branch_table_free(&table);
	}
	json_print(stdout, root);
}

static bool has_enough(const struct top_options *options, const struct view *view)
{
	return options->intervals && view->frame.number >= options->intervals;
}

static int print_frames(const struct top_options *options, struct feed *feed, struct error *error)
{
	struct view *view = &feed->view;

	if (options->branches && view->no_branches)
		return fail(error, "%s", view->no_branches);
	while (!has_enough(options, view)) {
		enum feed_event event = feed->wait(feed, error);

		if (event == FEED_FAILED || event == FEED_ENDED)
			return event;
		if (event != FEED_FRAME)
			continue;
		if (options->json)
			print_json(view, options->branches);
		else
			plain_print(stdout, view, options->branches);
		if (fflush(stdout))
			return fail(error, "cannot write to standard output: %m");
	}
	return 0;
}

// Returns 1 if the user quit, 0 if the feed or the count of intervals ran out, or -1.
static int interact(const struct top_options *options, struct feed *feed, struct tui *tui,
		    struct error *error)
{
	tui_refresh(tui);
	while (!has_enough(options, &feed->view)) {
		enum feed_event event = feed->wait(feed, error);
		enum tui_request request;

		if (event == FEED_FAILED || event == FEED_ENDED)
			return event;
		if (event == FEED_FRAME)
			tui_refresh(tui);
		while ((request = tui_input(tui)) != TUI_NOTHING) {
			if (request == TUI_QUIT)
				return 1;
			if (feed->obey(feed, request, tui_focus(tui), error))
				return -1;
			tui_refresh(tui);
		}
	}
	return 0;
}

static int show_frames(const struct top_options *options, struct feed *feed, struct error *error)
{
	struct tui *tui = tui_open(&feed->view, options->branches, error);
	bool branches;
	int result;

	if (!tui)
		return fail(error, "%s, or use --plain", error->text);
	result = interact(options, feed, tui, error);
	branches = tui_focus(tui).purpose == SAMPLING_BRANCHES && !feed->view.no_branches;
	tui_close(tui);
	// The screen vanishes with the program, and the user did not choose the moment.
	if (!result && has_enough(options, &feed->view))
		plain_print(stdout, &feed->view, branches);
	return result < 0 ? -1 : 0;
}

static int check(const struct top_options *options, struct error *error)
{
	const struct target_options *target = &options->target;

	if (options->interval_ns && options->interval_ns < MIN_INTERVAL_MS * NS_PER_MS)
		return fail(error,
			    "--interval is in milliseconds, and %d is the least; for seconds "
			    "write it like 2s",
			    MIN_INTERVAL_MS);
	if (options->input && (options->output || options->event || options->frequency ||
			       target->duration_ns || capture_has_target(target)))
		return fail(error, "-i replays a recording as it was made, so it does not go with "
				   "-o, -e, -F, -a, -p, -C, -G or --duration");
	return 0;
}

static bool on_terminal(void)
{
	const char *name = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && name && strcmp(name, "dumb") != 0;
}

static int run(void *given, char **operands, struct error *error)
{
	const struct top_options *options = given;
	bool interactive = !options->plain && !options->json && on_terminal();
	struct error later;
	struct feed *feed;
	int result;

	if (check(options, error))
		return -1;
	feed = (options->input ? top_replay_open : top_capture_open)(options, interactive, error);
	if (!feed)
		return -1;
	result = (interactive ? show_frames : print_frames)(options, feed, error);
	return feed->close(feed, result ? &later : error) ? -1 : result;
}

#define FIELD(name) offsetof(struct top_options, name)

// clang-format off
static const struct option_spec specs[] = {
	{ 'I', "interval", "MS", "time between updates (default 1s)", option_milliseconds,
	  FIELD(interval_ns) },
	{ 'n', "iterations", "N", "stop after N intervals", option_count, FIELD(intervals) },
	{ 'e', "event", "EVENT", "rank functions by this event, not by cycles", option_string,
	  FIELD(event) },
	{ 'F', "freq", "HZ", "samples a second on each busy CPU (default 1000)", option_count,
	  FIELD(frequency) },
	{ 0, "no-precise", NULL, "sample by plain overflow, not PEBS or IBS", option_flag,
	  FIELD(imprecise) },
	{ 'b', "branches", NULL, "start with the branch table", option_flag, FIELD(branches) },
	{ 'o', "output", "FILE", "save a recording from the start", option_string, FIELD(output) },
	{ 'i', "input", "FILE", "replay a recording; needs no module and no root", option_string,
	  FIELD(input) },
	{ 0, "plain", NULL, "print text, as when not on a terminal", option_flag, FIELD(plain) },
	{ 0, "json", NULL, "print a line of JSON for each interval", option_flag, FIELD(json) },
	{ 0 },
};
// clang-format on

const struct command top_command = {
	.name = "top",
	.summary = "Show live what limits each CPU, and in which functions",
	.examples = "sudo pmuscope top\n"
		    "sudo pmuscope top -p $(pidof -s postgres) -I 250ms\n"
		    "sudo pmuscope top -C 0-3 -n 10 --json\n"
		    "sudo pmuscope top -o night.data --duration 1h --plain > /dev/null\n"
		    "pmuscope top -i night.data",
	.groups = { { specs, 0 }, { target_option_specs, FIELD(target) } },
	.options_size = sizeof(struct top_options),
	.run = run,
};
