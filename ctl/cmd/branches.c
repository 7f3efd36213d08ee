// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope branches`: mispredictions by site and target.
#include "analysis/branches.h"

#include "cmd/commands.h"
#include "cmd/input.h"
#include "report/branches.h"
#include "report/trace.h"

#define SITES 10

struct branches_options {
	struct input_options input;
	unsigned int kinds;
	bool trace;
};

static int option_kinds(void *field, const char *text, struct error *error)
{
	struct option_word words[BRANCH_KINDS + 3] = { { "all", ~0U },
						       { "indirect", BRANCH_KINDS_INDIRECT } };

	for (enum branch_kind kind = 0; kind < BRANCH_KINDS; kind++)
		words[2 + kind] = (struct option_word){ branch_kind_key(kind), 1U << kind };
	return option_words(field, text, words, error);
}

static const struct option_spec specs[] = {
	{ 'k', "kind", "KIND,...", "indirect, conditional, return, call, jump or all", option_kinds,
	  offsetof(struct branches_options, kinds) },
	{ 0, "trace", NULL, "print the branch records themselves, oldest first", option_flag,
	  offsetof(struct branches_options, trace) },
	{ 0 },
};

static int refuse_empty(const struct input *input, struct error *error)
{
	if (branches_are_in(input->profile->source))
		return 0;
	return fail(
		error,
		"%s holds no branch records; use 'pmuscope branches -- COMMAND', or record with -b",
		input->name);
}

static int print_trace(struct input *input, const struct view_options *view, struct error *error)
{
	struct trace trace = { stdout, input->symbols, view->json };
	size_t left = view_limit(view, SIZE_MAX);
	struct sample sample;
	int more = 0;

	while (left && !ferror(stdout) && (more = input_next(input, &sample, error)) > 0) {
		uint32_t location = profile_locate_ip(input->profile, &sample);

		if (!sample.branch_count ||
		    !filter_admits_object(&input->filter, profile_object(input->profile, location)))
			continue;
		trace_sample(&trace, &sample);
		left--;
	}
	trace_finish(&trace);
	if (more < 0 || (!input->profile->totals.branch_records && refuse_empty(input, error)))
		return -1;
	input_warn(input, NULL);
	return 0;
}

static void show(const struct input *input, const struct view_options *view,
		 const struct branch_table *table)
{
	struct page page = page_of(stdout);

	if (view->json) {
		json_t *json = input_totals_json(input);

		json_object_update_new(
			json, branches_json(table, input->symbols, view_limit(view, SITES)));
		input_warn(input, json);
		json_print(stdout, json);
	} else {
		branches_print_report(&page, table, input->symbols, view_limit(view, SITES));
		input_warn(input, NULL);
	}
}

static int print_table(struct input *input, const struct branches_options *options,
		       struct error *error)
{
	struct branches *branches = branches_new(input->symbols);
	struct branch_table table;
	struct sample sample;
	int status;

	while ((status = input_next(input, &sample, error)) > 0)
		branches_add(branches, &sample);
	if (!status)
		status = refuse_empty(input, error);
	if (!status) {
		branches_table(branches, options->kinds ? options->kinds : BRANCH_KINDS_GUESSED,
			       &input->filter, &table);
		show(input, &options->input.view, &table);
		branch_table_free(&table);
	}
	branches_free(branches);
	return status;
}

static int run(void *data, char **command, struct error *error)
{
	const struct branches_options *options = data;
	struct input input;

	if (options->trace && options->kinds)
		return fail(error, "--trace prints every record; leave out --kind");
	if (input_open(&input, &options->input, SAMPLING_BRANCHES, command, error))
		return -1;
	return input_close(&input, options->trace ? print_trace(&input, &options->input.view, error)
						  : print_table(&input, options, error));
}

const struct command branches_command = {
	.name = "branches",
	.summary = "Show which branches are mispredicted, where they go and what would help",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope branches -- ./app\n"
		    "pmuscope branches --kind indirect -p 1234 --duration 5s\n"
		    "pmuscope branches -i perf.data --trace -n 3",
	.groups = { { specs }, INPUT_OPTION_GROUPS(struct branches_options) },
	.options_size = sizeof(struct branches_options),
	.run = run,
};
