// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope diff`: two recordings compared by function and by branch site.
#include "report/diff.h"

#include "analysis/branches.h"
#include "cmd/commands.h"
#include "cmd/input.h"

#define ROWS 15

static int analyse(struct input *input, struct diff_side *side, struct error *error)
{
	struct hotspots hotspots = { input->profile, BY_FUNCTION };
	struct branches *branches = branches_new(input->symbols);
	struct sample sample;
	int status;

	while ((status = input_next(input, &sample, error)) > 0) {
		hotspots_add(&hotspots, &sample);
		branches_add(branches, &sample);
	}
	side->symbols = input->symbols;
	hot_table_build(&side->functions, &hotspots, input->symbols,
			&(struct hot_request){ BY_FUNCTION, .filter = &input->filter });
	branches_table(branches, BRANCH_KINDS_GUESSED, &input->filter, &side->branches);
	branches_free(branches);
	hotspots_free(&hotspots);
	if (!status && !side->functions.rows.count)
		return fail(error, "%s has no samples to compare", input->name);
	return status;
}

static const char *first_event(const struct diff_side *side)
{
	return side->symbols->profile->source->events.at[side->functions.rows.at->context.event]
		.name;
}

static void warn(const struct input inputs[SIDES], const struct diff_side sides[SIDES],
		 json_t *json)
{
	for (int side = 0; side < SIDES; side++) {
		input_warn(&inputs[side], json);
		if (sides[side].branches.withheld)
			fprintf(stderr, "pmuscope: %s: branches are not compared: %s\n",
				inputs[side].name, sides[side].branches.withheld);
	}
}

static int compare(const struct input inputs[SIDES], const struct diff_side sides[SIDES],
		   const struct view_options *view, struct error *error)
{
	struct page page = page_of(stdout);
	struct diff diff = { 0 };
	json_t *json = NULL;

	diff_functions(&diff, sides);
	diff_sites(&diff, sides);
	if (!diff.totals.count && !diff.sites.count)
		return fail(error, "%s sampled %s but %s sampled %s; record both with the same -e",
			    inputs[BEFORE].name, first_event(&sides[BEFORE]), inputs[AFTER].name,
			    first_event(&sides[AFTER]));
	if (view->json)
		json = diff_json(&diff, sides, view_limit(view, ROWS));
	else
		diff_print(&page, &diff, sides, view_limit(view, ROWS));
	warn(inputs, sides, json);
	if (json)
		json_print(stdout, json);
	diff_free(&diff);
	return 0;
}

static int run(void *data, char **operands, struct error *error)
{
	static char *usual[] = { "perf.data.old", "perf.data", NULL };
	char **paths = *operands ? operands : usual;
	struct input_options *options = data;
	struct diff_side sides[SIDES] = { 0 };
	struct input inputs[SIDES];
	int status = 0, opened = 0;

	if (!paths[1] || paths[2])
		return fail(error, "name two recordings, the earlier first, or none for %s and %s",
			    usual[0], usual[1]);
	while (opened < SIDES && !status) {
		options->path = paths[opened];
		status = input_open(&inputs[opened], options, SAMPLING_TIME, paths + SIDES, error);
		if (status)
			break;
		inputs[opened].one_of_several = true;
		status = analyse(&inputs[opened], &sides[opened], error);
		opened++;
	}
	if (!status)
		status = compare(inputs, sides, &options->view, error);
	while (opened--) {
		hot_table_free(&sides[opened].functions);
		branch_table_free(&sides[opened].branches);
		input_close(&inputs[opened], status);
	}
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two recordings, and say which changes exceed the noise",
	.operands = "[BEFORE AFTER]",
	.examples =
		"pmuscope record -b -- ./app; make; pmuscope record -b -- ./app; pmuscope diff\n"
		"pmuscope diff slow.data fast.data --object app",
	.groups = { { view_option_specs, offsetof(struct input_options, view) },
		    { filter_option_specs, offsetof(struct input_options, view) } },
	.options_size = sizeof(struct input_options),
	.run = run,
};
