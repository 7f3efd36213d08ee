// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope report`: where the samples fell, and who called that.
#include "analysis/gaps.h"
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
		 struct hotspots *hotspots, struct gaps *gaps, struct error *error)
{
	struct sample sample;
	int more;

	while ((more = breakdown_next(input, hotspots, options->graph != GRAPH_NONE, &sample,
				      error)) > 0)
		gaps_add(gaps, input->profile->source, &sample);
	if (!more && options->graph > GRAPH_NONE && !source_has_stacks(input->profile->source))
		return fail(error, "%s holds no call stacks; record it with -g", input->name);
	return more;
}

// A capture's own account is of all that it covered. On some CPUs only, a gap may be a move.
static struct downtime find_downtime(const struct input *input, const struct gaps *gaps)
{
	const struct profile *profile = input->profile;

	if (input->filter.cpus)
		return (struct downtime){ 0 };
	if (profile->has_downtime && input->admitted == profile->totals.samples)
		return profile->downtime;
	return gaps_downtime(gaps, profile);
}

static void measure(struct summary *summary, const struct input *input, bool counted,
		    const struct hotspots *hotspots, const struct gaps *gaps)
{
	struct downtime downtime = find_downtime(input, gaps);
	struct interval interval;

	summary->measured = counted && input_counts(input, &interval);
	if (summary->measured)
		metrics_compute(&interval, &summary->metrics);
	if (verdict_allow_for_downtime(&summary->metrics.verdict, &downtime) && !downtime.looks)
		summary->sampled_waits = activities_waits(hotspots, input->symbols);
}

static char *summarise(struct summary summary, const struct input *input,
		       const struct hotspots *hotspots)
{
	struct findings findings;
	char *text;

	if (findings_gather(&findings, hotspots, input->symbols, &input->filter))
		summary.findings = &findings;
	findings.filtered =
		input->admitted < input->profile->totals.samples || input->filter.objects.count;
	summary.absence =
		input->admitted
			? "No sample fell in those objects; --by object lists the others."
			: "There are no samples: run for longer, or sample more often with -F.";
	text = summary_text(&summary);
	findings_free(&findings);
	return text;
}

static void show(const struct input *input, const struct report_options *options,
		 const struct hotspots *hotspots, const struct gaps *gaps)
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
	struct summary facts = { input->profile->source };
	const struct verdict *verdict = &facts.metrics.verdict;
	char *summary;

	measure(&facts, input, options->input.sampling.metrics, hotspots, gaps);
	summary = summarise(facts, input, hotspots);
	hot_table_build(&table, hotspots, input->symbols, &request);
	if (options->input.view.json) {
		json_t *json = input_totals_json(input);

		json_object_set_new(json, "summary", json_text(summary));
		json_object_set_new(json, "bottleneck",
				    json_text(bottleneck_key(verdict->bottleneck)));
		json_object_set_new(json, "second_bottleneck",
				    json_text(bottleneck_key(verdict->second.bottleneck)));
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
	struct gaps gaps = { 0 };
	struct input input;
	int status;

	// Events that the user names keep the counters to themselves.
	options->input.sampling.metrics = !options->input.sampling.events.count;
	options->input.sampling.callchains = options->graph > GRAPH_NONE;
	if (input_open(&input, &options->input, SAMPLING_TIME, command, error))
		return -1;
	status = tally(&input, options, &hotspots, &gaps, error);
	if (!status)
		show(&input, options, &hotspots, &gaps);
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
