// SPDX-License-Identifier: GPL-2.0-only
// `export`: a profile as folded stacks, a flame graph, pprof or CSV.
#include "export/export.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "analysis/selection.h"
#include "base/text.h"
#include "cmd/breakdown.h"
#include "cmd/commands.h"
#include "cmd/output.h"

enum {
	FORMAT_FOLDED = 1,
	FORMAT_SVG = 2,
	FORMAT_PPROF = 4,
	FORMAT_CSV = 8,
};

struct export_options {
	const char *path;
	unsigned int format, colour;
	const char *weight;
	bool by_samples;
	struct breakdown_options breakdown;
	struct input_options input;
};

struct export_run {
	struct export_options *options;
	FILE *out;
	struct input input;
	struct hotspots hotspots;
	struct heats heats;
	struct series_list series;
	struct flame flame;
};

static const struct option_word formats[] = {
	{ "folded", FORMAT_FOLDED }, { "svg", FORMAT_SVG }, { "flamegraph", FORMAT_SVG },
	{ "pprof", FORMAT_PPROF },   { "csv", FORMAT_CSV }, { 0 },
};

static const struct option_word endings[] = {
	{ "*.folded", FORMAT_FOLDED },
	{ "*.txt", FORMAT_FOLDED },
	{ "*.svg", FORMAT_SVG },
	{ "*.pprof", FORMAT_PPROF },
	{ "*.pb.gz", FORMAT_PPROF },
	{ "*.csv", FORMAT_CSV },
	{ 0 },
};

enum {
	COLOUR_CODE = 1,
	COLOUR_MISPREDICTIONS = 2,
	COLOUR_STALLS = 4,
};

static const struct option_word colours[] = {
	{ "code", COLOUR_CODE },
	{ "misprediction", COLOUR_MISPREDICTIONS },
	{ "stall", COLOUR_STALLS },
	{ 0 },
};

static int option_format(void *field, const char *text, struct error *error)
{
	return option_one_word(field, text, formats, error);
}

static int option_colour(void *field, const char *text, struct error *error)
{
	return option_one_word(field, text, colours, error);
}

#define AT(field) offsetof(struct export_options, field)

static const struct option_spec specs[] = {
	{ 'o', "output", "FILE", "write here, in the format that the name's ending suggests",
	  option_string, AT(path) },
	{ 0, "format", "FORMAT", "folded (the default), svg, pprof or csv", option_format,
	  AT(format) },
	{ 0, "colour", "BY", "colour the flame graph by code, mispredictions or stalls",
	  option_colour, AT(colour) },
	{ 0, "color", "BY", "the same: code, mispredictions or stalls", option_colour, AT(colour) },
	{ 0, "weight", "EVENT", "weigh stacks by this event (default: one that measures time)",
	  option_string, AT(weight) },
	{ 0, "samples", NULL, "count samples, not the events that they stand for", option_flag,
	  AT(by_samples) },
	{ 0 },
};

static int choose_format(struct export_options *options, struct error *error)
{
	if (options->path && !strcmp(options->path, "-"))
		options->path = NULL;
	for (const struct option_word *ending = endings;
	     options->path && !options->format && ending->word; ending++)
		options->format =
			fnmatch(ending->word, options->path, FNM_CASEFOLD) ? 0 : ending->bits;
	if (!options->format && options->path)
		return fail(error,
			    "%s does not end in .folded, .svg, .pb.gz or .csv; give its --format",
			    options->path);
	options->format = options->format ?: options->colour ? FORMAT_SVG : FORMAT_FOLDED;
	if (options->colour && options->format != FORMAT_SVG)
		return fail(error, "only a flame graph has colours; write to a .svg file");
	if (options->format == FORMAT_CSV && (options->weight || options->by_samples))
		return fail(
			error,
			"CSV has the samples and the estimate of every event; leave out --weight and --samples");
	if (options->format & (FORMAT_PPROF | FORMAT_SVG) && !options->path &&
	    isatty(STDOUT_FILENO))
		return fail(error, "this format is not for a terminal; name a file with -o");
	return 0;
}

static int tally(struct export_run *run, struct error *error)
{
	struct input *input = &run->input;
	struct sample sample;
	int more;

	// Not during a capture, whose generated code is still being named.
	if (run->options->format != FORMAT_PPROF && !(run->hotspots.by & BY_LINE) &&
	    !run->options->breakdown.inlined && !input->capture)
		run->hotspots.merging = input->symbols;
	while ((more = breakdown_next(input, &run->hotspots, true, &sample, error)) > 0) {
		if (run->options->format == FORMAT_SVG)
			heats_add(&run->heats, &run->hotspots, input->symbols, &sample);
	}
	if (input->capture)
		symbols_refresh(input->symbols);
	if (!more && !input->admitted)
		return fail(error,
			    "%s holds no samples; run for longer, or sample more often with -F",
			    input->name);
	return more;
}

static int refuse_unmatched(struct error *error)
{
	return fail(error,
		    "no sample passes --object and --function; a * stands for any part of a name");
}

static int write_table(struct export_run *run, struct error *error)
{
	const struct breakdown_options *breakdown = &run->options->breakdown;
	struct hot_request request = { run->hotspots.by, breakdown->inlined,
				       .filter = &run->input.filter };
	struct hot_table table;
	struct hot_view view = { &table, run->input.profile->source, run->hotspots.by,
				 .limit = SIZE_MAX, .functions = &breakdown->functions };
	bool any;

	hot_table_build(&table, &run->hotspots, run->input.symbols, &request);
	any = hot_view_next(&view, &(struct hot_cursor){ 0 });
	export_csv(run->out, &view);
	hot_table_free(&table);
	return any ? 0 : refuse_unmatched(error);
}

static int choose_weight(struct export_run *run, struct error *error)
{
	struct series_list *list = &run->series;
	const char *wanted = run->options->weight;

	if (!wanted)
		return 0;
	error_set(error, "%s has no samples of '%s', only of", run->input.name, wanted);
	vec_for_each(series, &list->all) {
		char *name;

		if (series_is_called(series, wanted)) {
			list->main = series - list->all.at;
			return 0;
		}
		name = text_safe(series->name);
		error_set(error, "%s%s %s", error->text, series == list->all.at ? "" : ",", name);
		free(name);
	}
	return -1;
}

static int draw(struct export_run *run, const struct stacks *stacks, char **command,
		struct error *error)
{
	unsigned int colour = run->options->colour;
	const char *wanted = colour == COLOUR_STALLS ? HEAT_STALLS : HEAT_MISPREDICTIONS;
	struct svg_view view = { basename(*command ?: run->input.name), &run->flame, &run->heats };

	vec_for_each(heat, &run->heats.all) {
		if (colour > COLOUR_CODE && !view.shown && !strcmp(heat->name, wanted))
			view.shown = heat;
	}
	// A capture cannot be read again, so it is drawn with what it has.
	if (colour > COLOUR_CODE && !view.shown && run->input.capture)
		fprintf(stderr, "pmuscope: no sample shows %s, so the colours are by code\n",
			wanted);
	else if (colour == COLOUR_MISPREDICTIONS && !view.shown &&
		 run->input.profile->totals.branch_records)
		fputs("pmuscope: the miss rate is unknown, as branch records leave out the misses that fall through, so the colours are by code; record with -g --for branches\n",
		      stderr);
	else if (colour > COLOUR_CODE && !view.shown)
		return fail(error, "%s has nothing that shows %s; record with -g --for annotate",
			    run->input.name, wanted);
	export_svg(run->out, stacks, &view);
	return 0;
}

static void add_notes(const struct export_run *run)
{
	const struct series_list *list = &run->series;

	if (list->all.count > 1 && !run->options->weight) {
		fputs("pmuscope: stacks are weighed by ", stderr);
		text_print(stderr, list->all.at[list->main].name, 0);
		fputs("; --weight names another event\n", stderr);
	}
	if (!run->hotspots.with_stacks)
		fputs("pmuscope: the samples have no callers; record with -g for those\n", stderr);
}

static int write_stacks(struct export_run *run, char **command, struct error *error)
{
	const struct export_options *options = run->options;
	struct symbols *symbols = run->input.symbols;
	struct stacks stacks = { &run->hotspots, symbols, &run->series, options->by_samples };
	struct selection selection = { &run->input.filter, &options->breakdown.functions,
				       options->breakdown.inlined };

	selection_apply(&selection, &run->hotspots, symbols);
	selection_apply(&selection, &run->heats.contents, symbols);
	if (!run->hotspots.tallies.count)
		return refuse_unmatched(error);
	series_gather(&run->series, &run->hotspots);
	if (choose_weight(run, error))
		return -1;
	add_notes(run);
	if (options->format == FORMAT_PPROF)
		return export_pprof(run->out, &stacks) ? fail(error, "cannot write the profile: %m")
						       : 0;
	heats_build(&run->heats, &run->flame, &run->hotspots, &run->series, symbols,
		    selection.inlined);
	if (options->format == FORMAT_SVG)
		return draw(run, &stacks, command, error);
	export_folded(run->out, &stacks, &run->flame);
	return 0;
}

// A failure is -1. Any other status is that of the profiled command.
static int export_to(FILE *out, struct export_options *options, char **command, struct error *error)
{
	bool is_table = options->format == FORMAT_CSV;
	struct export_run run = { options, out };
	int status;

	run.hotspots = breakdown_hotspots(&options->breakdown,
					  is_table ? BY_FUNCTION : BY_COMMAND | BY_FUNCTION);
	if (!is_table && !(run.hotspots.by & BY_CODE))
		run.hotspots.by |= BY_FUNCTION;
	options->input.sampling.callchains = true;
	options->input.target.output_to_stderr = out == stdout;
	if (input_open(&run.input, &options->input,
		       options->colour > COLOUR_CODE ? SAMPLING_CODE : SAMPLING_TIME, command,
		       error))
		return -1;
	status = tally(&run, error);
	if (!status)
		status = is_table ? write_table(&run, error) : write_stacks(&run, command, error);
	if (!status)
		input_warn(&run.input, NULL);
	flame_free(&run.flame);
	series_free(&run.series);
	heats_free(&run.heats);
	hotspots_free(&run.hotspots);
	return input_close(&run.input, status);
}

static int run_export(void *data, char **command, struct error *error)
{
	struct export_options *options = data;
	struct output output;
	FILE *out;
	int status;

	if (choose_format(options, error))
		return -1;
	if (!options->path)
		return export_to(stdout, options, command, error);
	if (output_create(&output, options->path, error))
		return -1;
	out = fdopen(fcntl(output.fd, F_DUPFD_CLOEXEC, 0), "w");
	status = out ? export_to(out, options, command, error) : 0;
	if (status >= 0 && (!out || fflush(out) || ferror(out)))
		status = fail(error, "cannot write %s: %m", options->path);
	if (out)
		fclose(out);
	if (status < 0) {
		output_undo(&output);
		return -1;
	}
	if (output.earlier)
		fprintf(stderr, "pmuscope: the earlier file is now %s\n", output.earlier);
	return output_close(&output, error) ?: status;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a profile as a flame graph, folded stacks, pprof or CSV",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope export -o flame.svg -- ./app\n"
		    "pmuscope export -o flame.svg --colour mispredictions -- ./app\n"
		    "pmuscope export -i perf.data -o profile.pb.gz\n"
		    "pmuscope export -i perf.data --format csv --by thread,line --time 2-5",
	.groups = { { specs },
		    { breakdown_option_specs, AT(breakdown) },
		    SOURCE_OPTION_GROUPS(struct export_options) },
	.options_size = sizeof(struct export_options),
	.run = run_export,
};
