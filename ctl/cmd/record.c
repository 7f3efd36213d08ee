// SPDX-License-Identifier: GPL-2.0-only
// `record`: copies a capture's records to a perf.data file.
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/sampling.h"
#include "cmd/shelving.h"
#include "perfdata/write.h"

struct record_options {
	const char *path;
	enum sampling_purpose purpose;
	struct sampling_options sampling;
	struct target_options target;
};

static int option_call_graph(void *field, const char *text, struct error *error)
{
	struct sampling_options *sampling = field;

	sampling->callchains = true;
	if (!strcasecmp(text, "lbr"))
		sampling->branches |= PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER;
	else if (strcasecmp(text, "fp") != 0)
		return fail(error, "'%s' is neither fp nor lbr", text);
	return 0;
}

#define RECORD(field) offsetof(struct record_options, field)

static const struct option_spec specs[] = {
	{ 'o', "output", "FILE", "write here, not to perf.data", option_string, RECORD(path) },
	{ 0, "for", "COMMAND", "sample as branches, annotate, mem or ops would", option_purpose,
	  RECORD(purpose) },
	{ 'g', "callers", NULL, "add call graphs, by frame pointers", option_flag,
	  RECORD(sampling.callchains) },
	{ 0, "call-graph", "fp|lbr", "the same, or from Intel's branch records", option_call_graph,
	  RECORD(sampling) },
	{ 'd', "data", NULL, "add data addresses, latencies and sources", option_flag,
	  RECORD(sampling.addresses) },
	{ 0 },
};

static int copy(struct source *source, int fd, struct error *error)
{
	struct perfdata_writer *writer = perfdata_write_start(fd, source, error);
	struct record_run run;
	int result;

	if (!writer)
		return -1;
	while ((result = source->read(source, &run, error)) > 0 &&
	       !(result = perfdata_write_run(writer, &run, error)))
		continue;
	if (!result) {
		shelving_keep(perfdata_write_objects(writer));
		return perfdata_write_finish(writer, error);
	}
	perfdata_write_abandon(writer);
	return -1;
}

static void summarise(struct capture *capture, const struct output *output)
{
	struct pmuscope_tally tally = session_tally(capture_session(capture));
	struct stat status = { 0 };

	fstat(output->fd, &status);
	capture_warn(capture);
	fprintf(stderr, "pmuscope: wrote %s to %s (%.1f MB)\n", text_samples(tally.samples).text,
		output->path, (double)status.st_size / 1e6);
}

static int run(void *data, char **command, struct error *error)
{
	struct record_options *options = data;
	struct capture *capture;
	struct output output;
	struct error later;
	struct plan plan;
	int result, status;

	if (output_create(&output, options->path ?: "perf.data", error))
		return -1;
	capture = sampling_start(options->purpose, &options->sampling, &options->target, command,
				 &plan, error);
	if (!capture) {
		output_undo(&output);
		return -1;
	}
	result = copy(capture_source(capture), output.fd, error);
	if (result)
		error_set(error, "%s; %s holds what came before", error->text, output.path);
	else
		summarise(capture, &output);
	if (output.earlier)
		fprintf(stderr, "pmuscope: the earlier recording is now %s\n", output.earlier);
	result |= output_close(&output, result ? &later : error);
	status = capture_finish(capture);
	plan_free(&plan);
	return result ?: status;
}

const struct command record_command = {
	.name = "record",
	.summary = "Take samples and write them to a perf.data file",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope record -g -- ./server --test\n"
		    "pmuscope record -b -p 1234 --duration 10s\n"
		    "pmuscope record -e branch-misses:u -c 10007 -o misses.data -- ./parser\n",
	.groups = { { specs },
		    { sampling_option_specs, RECORD(sampling) },
		    { target_option_specs, RECORD(target) } },
	.options_size = sizeof(struct record_options),
	.run = run,
};
