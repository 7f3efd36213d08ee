// SPDX-License-Identifier: GPL-2.0-only
// Opens a recording or starts a capture, and reads it through the user's filter.
#include "cmd/input.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/shelving.h"
#include "perfdata/read.h"
#include "pmu/request.h"
#include "report/caveats.h"

#define PROGRESS_SAMPLES 4096
#define PROGRESS_DELAY_NS (500 * NS_PER_MS)

const struct option_spec input_option_specs[] = {
	{ 'i', "input", "FILE", "the recording, or - for standard input (default: perf.data)",
	  option_string, offsetof(struct input_options, path) },
	{ 0 },
};

static struct source *start_capture(struct input *input, const struct input_options *options,
				    enum sampling_purpose purpose, char **command,
				    struct error *error)
{
	struct target_options target = options->target;

	target.output_to_stderr |= options->view.json;
	input->name = "the capture";
	input->capture =
		sampling_start(purpose, &options->sampling, &target, command, &input->plan, error);
	return input->capture ? capture_source(input->capture) : NULL;
}

static struct source *open_recording(struct input *input, const struct input_options *options,
				     struct error *error)
{
	const struct sampling_options *sampling = &options->sampling;
	const struct session_scope *scope = &options->target.scope;

	if (sampling->events.count || sampling->period || sampling->frequency ||
	    sampling->branches || scope->cgroup || options->target.duration_ns) {
		error_set(error, "-e, -c, -F, -b, -j, -G and --duration shape a new capture; "
				 "give them with '-- COMMAND', -a, -C or -p, and without -i");
		return NULL;
	}
	vec_for_each(pid, &scope->pids)
		vec_push(&input->filter.pids, *pid);
	if (cpuset_count(&scope->cpus))
		input->filter.cpus = &scope->cpus;
	input->name = options->path ? options->path : "perf.data";
	if (isatty(STDERR_FILENO))
		input->progress_due_ns = clock_ns() + PROGRESS_DELAY_NS;
	return perfdata_open(input->name, error);
}

static bool names_recording(char **command)
{
	return command[0] && !command[1] && strstr(command[0], ".data") &&
	       !access(command[0], R_OK) && access(command[0], X_OK);
}

int input_open(struct input *input, const struct input_options *options,
	       enum sampling_purpose purpose, char **command, struct error *error)
{
	const struct target_options *target = &options->target;
	bool targeted = capture_has_target(target) || target->duration_ns;
	struct symbol_paths paths = options->view.paths;
	struct source *source;

	*input = (struct input){ .filter = options->view.filter };
	if (options->path && *command)
		return fail(error, "give either -i FILE or a command to run, not both");
	if (names_recording(command))
		return fail(error, "%s is not a command; to read a recording, use -i %s", *command,
			    *command);
	if (!options->path && (*command || targeted))
		source = start_capture(input, options, purpose, command, error);
	else
		source = open_recording(input, options, error);
	if (!source) {
		vec_free(&input->filter.pids);
		return -1;
	}
	input->profile = profile_new(source);
	paths.shelf = shelving_directory();
	input->symbols = symbols_new(input->profile, &paths);
	return 0;
}

static void show_progress(struct input *input)
{
	const struct origin *origin = &input->profile->source->origin;

	if (!origin->size || clock_ns() < input->progress_due_ns)
		return;
	fprintf(stderr, "\rReading: %3.0f%%\r",
		100 * (double)origin->position / (double)origin->size);
	input->progress_due_ns = clock_ns() + 100 * NS_PER_MS;
	input->progress_shown = true;
}

int input_next(struct input *input, struct sample *sample, struct error *error)
{
	const struct profile_totals *totals = &input->profile->totals;
	int more;

	while ((more = profile_next(input->profile, sample, error)) > 0) {
		if (input->progress_due_ns && totals->samples % PROGRESS_SAMPLES == 0)
			show_progress(input);
		if (input->filter.cpus && sample->cpu < 0)
			return fail(error, "%s does not say on which CPU its samples were taken",
				    input->name);
		if (filter_admits(&input->filter, input->profile, sample)) {
			input->admitted++;
			return 1;
		}
	}
	if (input->progress_shown)
		fprintf(stderr, "%20s\r", "");
	if (!more && totals->samples && !input->admitted)
		return fail(error, "none of the %s samples in %s passes the filters",
			    text_count(totals->samples).text, input->name);
	return more;
}

bool input_counts(const struct input *input, struct interval *interval)
{
	static const struct pmuscope_counts start;
	struct pmuscope_counts end = { 0 };
	const struct session *session;

	if (!input->capture)
		return false;
	session = capture_session(input->capture);
	interval_init(interval, &input->plan, session_start_ns(session), clock_ns());
	cpuset_for_each(cpu, session_cpus(session)) {
		session_counts(session, cpu, &end);
		interval_add(interval, cpu, &start, &end);
	}
	return true;
}

json_t *input_totals_json(const struct input *input)
{
	const struct profile_totals *totals = &input->profile->totals;

	return json_pack("{sI sI sI sI sb}", "samples", (json_int_t)totals->samples, "lost",
			 (json_int_t)(profile_lost(input->profile) & INT64_MAX), "branch_records",
			 (json_int_t)totals->branch_records, "mispredicted",
			 (json_int_t)totals->mispredicted, "cut",
			 input->profile->source->origin.cut);
}

void input_warn(const struct input *input, json_t *json)
{
	caveat_list caveats = { 0 };

	fflush(stdout);
	if (input->capture)
		capture_warn(input->capture);
	if (json && !json_object_get(json, "notes"))
		json_object_set_new(json, "notes", json_array());
	caveats_gather(&caveats, input->symbols);
	vec_for_each(caveat, &caveats) {
		char *text = input->one_of_several ? format_string("%s: %s", input->name, *caveat)
						   : copy_string(*caveat);

		fputs("pmuscope: ", stderr);
		text_print(stderr, text, 0);
		fputc('\n', stderr);
		if (json)
			json_array_append_new(json_object_get(json, "notes"), json_text(text));
		free(text);
	}
	caveats_free(&caveats);
}

int input_close(struct input *input, int status)
{
	struct source *source = input->profile->source;
	int command_status = 0;

	symbols_free(input->symbols);
	profile_free(input->profile);
	vec_free(&input->filter.pids);
	if (input->capture) {
		command_status = capture_finish(input->capture);
		plan_free(&input->plan);
	} else {
		perfdata_close(source);
	}
	return status ? status : command_status;
}
