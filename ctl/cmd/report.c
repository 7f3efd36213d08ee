// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope report`: where the samples fell, and who called that.
#include "analysis/stack.h"
#include "cmd/breakdown.h"
#include "cmd/commands.h"
#include "report/hotspots.h"
#include "report/summary.h"

#define FLAT_ROWS 25
#define GRAPH_ROWS 10

enum {
	GRAPH_NONE = 1,
	GRAPH_CALLERS = 2,
	GRAPH_CALLEES = 4,
};

struct report_options {
	struct input_options input;
	unsigned int graph;
	struct breakdown_options breakdown;
};

static int option_graph(void *field, const char *text, struct error *error)
{
	static const struct option_word words[] = {
		{ "none", GRAPH_NONE },
		{ "caller", GRAPH_CALLERS },
		{ "callee", GRAPH_CALLEES },
		{ 0 },
	};

	return option_one_word(field, text, words, error);
}

#define AT(field) offsetof(struct report_options, field)

static const struct option_spec specs[] = {
	{ 'g', "graph", "MODE", "callers (the default, given stacks), callees or none",
	  option_graph, AT(graph) },
	{ 0 },
};

static int tally(struct input *input, const struct report_options *options,
		 struct hotspots *hotspots, struct error *error)
{
	struct sample sample;
	int more;

	while ((more = breakdown_next(input, hotspots, options->graph != GRAPH_NONE, &sample,
				      error)) > 0)
		continue;
	if (!more && options->graph > GRAPH_NONE && !source_has_stacks(input->profile->source))
		return fail(error, "%s holds no call stacks; record it with -g", input->name);
	return more;
}

static bool measure(const struct input *input, struct metrics *metrics)
{
	struct interval interval;

	if (!input_counts(input, &interval))
		return false;
	metrics_compute(&interval, metrics);
	return true;
}

static char *summarise(const struct input *input, const struct hotspots *hotspots,
		       const struct metrics *metrics)
{
	struct findings findings;
	char *text;

	if (findings_gather(&findings, hotspots, input->symbols, &input->filter))
		text = summary_text(&findings, metrics, input->profile->source);
	else if (input->admitted)
		text = copy_string(
			"No sample fell in those objects; --by object lists the others.");
	else
		text = copy_string(
			"There are no samples: run for longer, or sample more often with -F.");
	findings_free(&findings);
	return text;
}

static void show(const struct input *input, const struct report_options *options,
		 const struct hotspots *hotspots)
{
	struct hot_request request = { hotspots->by, options->breakdown.inlined,
				       options->graph == GRAPH_CALLEES, .filter = &input->filter };
	struct hot_table table;
	struct hot_view view = { &table,
				 input->profile->source,
				 hotspots->by,
				 options->graph == GRAPH_CALLEES ? CALLEES : CALLERS,
				 view_limit(&options->input.view,
					    hotspots->with_stacks ? GRAPH_ROWS : FLAT_ROWS),
				 &options->breakdown.functions };
	struct page page = page_of(stdout);
	struct metrics metrics;
	bool measured = options->input.sampling.metrics && measure(input, &metrics);
	char *summary = summarise(input, hotspots, measured ? &metrics : NULL);

	hot_table_build(&table, hotspots, input->symbols, &request);
	if (options->input.view.json) {
		json_t *json = input_totals_json(input);

		json_object_set_new(json, "summary", json_text(summary));
		json_object_set_new(
			json, "bottleneck",
			json_text(measured ? bottleneck_key(metrics.verdict.bottleneck) : NULL));
		input_warn(input, json);
		hotspots_add_json(json, &view);
		json_print(stdout, json);
	} else {
		page_paragraph(&page, 0, summary);
		if (table.rows.count)
			hotspots_print(&page, &view);
		input_warn(input, NULL);
	}
	hot_table_free(&table);
	free(summary);
}

static int run(void *data, char **command, struct error *error)
{
	struct report_options *options = data;
	struct hotspots hotspots = breakdown_hotspots(&options->breakdown, BY_FUNCTION);
	struct input input;
	int status;

	// Events that the user names keep the counters to themselves.
	options->input.sampling.metrics = !options->input.sampling.events.count;
	options->input.sampling.callchains = options->graph > GRAPH_NONE;
	if (input_open(&input, &options->input, SAMPLING_TIME, command, error))
		return -1;
	status = tally(&input, options, &hotspots, error);
	if (!status)
		show(&input, options, &hotspots);
	hotspots_free(&hotspots);
	return input_close(&input, status);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show the hottest functions, and who calls them",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope report -- ./app\n"
		    "pmuscope report -g callers -- ./app\n"
		    "pmuscope report -i perf.data --by thread,function --time 2-5\n"
		    "pmuscope report -i perf.data -g callees -f main",
	.groups = { { specs },
		    { breakdown_option_specs, AT(breakdown) },
		    INPUT_OPTION_GROUPS(struct report_options) },
	.options_size = sizeof(struct report_options),
	.run = run,
};
