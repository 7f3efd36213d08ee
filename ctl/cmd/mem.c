// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope mem`: the worst loads, and the cache lines that threads fight over.
#include "cmd/commands.h"
#include "cmd/input.h"
#include "report/memory.h"

#define ROWS 8

struct mem_options {
	struct input_options input;
};

static bool has_data_sources(const struct source *source)
{
	vec_for_each(event, &source->events) {
		if (event->attr.sample_type & PERF_SAMPLE_DATA_SRC)
			return true;
	}
	return false;
}

static int show(const struct input *input, const struct view_options *view,
		const struct memory *memory, struct error *error)
{
	size_t limit = view_limit(view, ROWS);
	struct page page = page_of(stdout);
	struct memory_table table;
	json_t *json = NULL;

	if (!has_data_sources(input->profile->source) ||
	    (!input->capture && !memory->loads && !memory->stores && !memory->filter))
		return fail(
			error,
			"%s holds no samples of loads or stores; use 'pmuscope mem -- COMMAND', or record with --for mem",
			input->name);
	memory_table_build(&table, memory, limit);
	if (view->json) {
		json = input_totals_json(input);
		json_object_update_new(json, memory_json(&table, limit));
	} else {
		memory_print(&page, &table, limit);
	}
	input_warn(input, json);
	if (json)
		json_print(stdout, json);
	memory_table_free(&table);
	return 0;
}

static int run(void *data, char **command, struct error *error)
{
	const struct mem_options *options = data;
	struct memory *memory;
	struct sample sample;
	struct input input;
	int status;

	if (input_open(&input, &options->input, SAMPLING_MEMORY, command, error))
		return -1;
	memory = memory_new(input.symbols, &input.filter);
	while ((status = input_next(&input, &sample, error)) > 0)
		memory_add(memory, &sample);
	status = status ?: show(&input, &options->input.view, memory, error);
	memory_free(memory);
	return input_close(&input, status);
}

const struct command mem_command = {
	.name = "mem",
	.summary = "Show the slowest loads, and the cache lines that threads fight over",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope mem -- ./server --test\n"
		    "pmuscope mem -p 1234 --duration 5s\n"
		    "pmuscope mem -i perf.data --time 2-3 --json",
	.groups = { INPUT_OPTION_GROUPS(struct mem_options) },
	.options_size = sizeof(struct mem_options),
	.run = run,
};
