// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope annotate`: source and assembly of the hottest functions, and why they are slow.
#include "base/parse.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "report/annotation.h"

// Unless the user chooses, this many functions are shown, as far as they have this share.
#define TEXT_FUNCTIONS 3
#define TEXT_SHARE 0.1
#define JSON_FUNCTIONS 20
#define JSON_SHARE 0.01

struct annotate_options {
	struct input_options input;
	pattern_list functions;
	bool whole;
};

// C++ names hold commas, so each pattern takes an option of its own.
static int option_function(void *field, const char *text, struct error *error)
{
	pattern_list *patterns = field;
	char *name = parse_trimmed(text);

	vec_push(patterns, name);
	return *name ? 0 : fail(error, "it needs a name");
}

static const struct option_spec specs[] = {
	{ 'f', "function", "NAME", "this function, not the hottest; * matches anything",
	  option_function, offsetof(struct annotate_options, functions) },
	{ 0, "whole", NULL, "list the code that hardly ran too", option_flag,
	  offsetof(struct annotate_options, whole) },
	{ 0 },
};

static size_t count_shown(const index_list *functions, const struct code *code,
			  const struct annotate_options *options)
{
	const struct view_options *view = &options->input.view;
	size_t limit = view->limit ?: view->json ? JSON_FUNCTIONS : TEXT_FUNCTIONS, count = 1;
	double least = view->json ? JSON_SHARE : TEXT_SHARE;

	if (view->limit || options->functions.count)
		least = 0;
	while (count < functions->count && count < limit &&
	       code->functions.at[functions->at[count]].time.weight >= least * code->time.weight)
		count++;
	return count;
}

static void warn_of_sources(const struct source_text *source)
{
	vec_for_each(file, &source->files) {
		if (!file->newer && file->text)
			continue;
		fputs("pmuscope: ", stderr);
		text_print(stderr, file->path, 0);
		fputs(file->newer ? " has changed since the build, so its lines may have moved\n"
				  : " was not found; give a copy with --symbols DIR\n",
		      stderr);
	}
}

static void show(const struct input *input, const struct annotate_options *options,
		 const struct code *code, struct model *model, const index_list *functions)
{
	json_t *json = options->input.view.json ? input_totals_json(input) : NULL;
	size_t count = count_shown(functions, code, options);
	struct source_text source = { input->symbols };
	struct data_names names = { input->symbols };
	struct page page = page_of(stdout);

	if (json)
		json_object_update_new(json,
				       json_pack("{so ss? s[]}", "event",
						 json_text(code->time_event), "executions_from",
						 count_basis_name(code_basis(code)), "functions"));
	for (size_t i = 0; i < count && !ferror(stdout); i++) {
		struct annotation annotation;

		annotation_build(&annotation, code, functions->at[i], &names, model);
		if (json) {
			json_array_append_new(json_object_get(json, "functions"),
					      annotation_json(&annotation, &source));
		} else {
			annotation_print(&page, &annotation, &source, options->whole);
			fputc('\n', stdout);
		}
		annotation_free(&annotation);
	}
	if (!json && count < functions->count)
		page_line(&page,
			  "%s more functions have samples; --function and --limit show them.",
			  text_count(functions->count - count).text);
	if (!json)
		annotation_print_basis(&page, code);
	input_warn(input, json);
	warn_of_sources(&source);
	if (json)
		json_print(stdout, json);
	data_names_free(&names);
	source_text_free(&source);
}

static int analyse(struct input *input, const struct annotate_options *options, struct code *code,
		   struct model *model, struct error *error)
{
	index_list functions = { 0 };
	struct sample sample;
	int more;

	while ((more = input_next(input, &sample, error)) > 0) {
		code_add(code, &sample);
		model_count_sample(model, sample.cpu);
	}
	if (more)
		return -1;
	code_settle(code);
	if (!code->time.samples)
		return fail(error,
			    "%s holds no samples; run for longer, or sample more often with -F",
			    input->name);
	annotation_rank(&functions, code, &input->filter, &options->functions);
	if (!functions.count)
		return fail(error, "no sampled function matches; 'pmuscope report' lists them");
	show(input, options, code, model, &functions);
	vec_free(&functions);
	return 0;
}

static int run(void *data, char **command, struct error *error)
{
	const struct annotate_options *options = data;
	struct input input;
	struct model *model;
	struct code *code;
	int status;

	if (input_open(&input, &options->input, SAMPLING_CODE, command, error))
		return -1;
	code = code_new(input.symbols);
	code->focus.patterns = &options->functions;
	model = model_new(&input.symbols->profile->source->origin);
	status = analyse(&input, options, code, model, error);
	model_free(model);
	code_free(code);
	return input_close(&input, status);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show source and assembly, the loads that miss and what limits each loop",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope annotate -- ./decoder input.bin\n"
		    "pmuscope annotate -f 'Parser::next' -p 1234 --duration 5s\n"
		    "pmuscope record --for annotate -- ./app; pmuscope annotate -n 10",
	.groups = { { specs }, INPUT_OPTION_GROUPS(struct annotate_options) },
	.options_size = sizeof(struct annotate_options),
	.run = run,
};
