// SPDX-License-Identifier: GPL-2.0-only
// `pmuscope ops`: adds, multiplies and divides by function.
#include "report/ops.h"

#include <math.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/recipes.h"
#include "pmu/interval.h"

#define ROWS 15

struct ops_options {
	struct input_options input;
};

#define FP(kind) (1U << OPERATION_FP_##kind)

static const struct ops_check checks[] = {
	[CHECK_ALL] = { "fp_all", "all, an FMA as two",
			FP(ADD) | FP(MUL) | FP(FMA) | FP(DIV) | FP(SQRT) | FP(OTHER), 0, 2 },
	[CHECK_ADD] = { "fp_add", "add", FP(ADD), FP(OTHER) },
	[CHECK_MUL] = { "fp_mul", "mul", FP(MUL) },
	[CHECK_FMA] = { "fp_fma", "FMA", FP(FMA), 0, 1 },
	[CHECK_DIV] = { "fp_div_sqrt", "div and sqrt", FP(DIV) | FP(SQRT), FP(OTHER) },
};

static void check_by_counters(struct ops_table *table, const struct input *input)
{
	struct pmu_hardware hardware;
	struct fp_events fp = { 0 };
	struct interval interval;
	struct error ignored;

	if (!capture_hardware(&hardware, &ignored))
		fp = recipes_fp_events(&hardware);
	table->unchecked = fp.count ? "the run was too short for the counters to take their turns"
				    : "not every core of this CPU counts floating-point operations";
	input_counts(input, &interval);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct ops_check check = checks[i];

		check.coverage = NAN;
		for (size_t event = 0; event < fp.count; event++) {
			struct count count = interval_count(&interval, event);

			if (fp.counters[event]->check != i)
				continue;
			check.counted +=
				count.total.unavailable
					? NAN
					: count.total.number * fp.counters[event]->operations;
			check.coverage = fmin(check.coverage, count.coverage);
		}
		if (!isnan(check.coverage) && !isnan(check.counted))
			ops_table_check(table, check);
	}
}

static void check(struct ops_table *table, const struct input *input,
		  const struct input_options *options)
{
	if (!input->capture)
		table->unchecked = "a recording does not hold the floating-point counters";
	else if (options->sampling.events.count)
		table->unchecked = "with -e, the floating-point counters do not run";
	else if (input->admitted != input->profile->totals.samples || input->filter.objects.count)
		table->unchecked = "the floating-point counters cannot be filtered";
	else
		check_by_counters(table, input);
}

static int show(const struct input *input, const struct input_options *options,
		const struct code *code, struct error *error)
{
	size_t limit = view_limit(&options->view, ROWS);
	struct page page = page_of(stdout);
	struct ops_table table;
	json_t *json = NULL;

	if (!input->admitted)
		return fail(error,
			    "%s holds no samples; run for longer, or sample more often with -c",
			    input->name);
	if (!code_basis(code))
		return fail(
			error,
			"%s does not tell how often code ran; use 'pmuscope ops -- COMMAND', or record with --for ops",
			input->name);
	ops_table_build(&table, code, &input->filter);
	check(&table, input, options);
	if (options->view.json) {
		json = input_totals_json(input);
		json_object_update_new(json, ops_json(&table, input->symbols, limit));
	} else {
		ops_print(&page, &table, input->symbols, limit);
	}
	input_warn(input, json);
	if (json)
		json_print(stdout, json);
	ops_table_free(&table);
	return 0;
}

static int run(void *data, char **command, struct error *error)
{
	const struct ops_options *options = data;
	struct sample sample;
	struct input input;
	struct code *code;
	int status;

	if (input_open(&input, &options->input, SAMPLING_ARITHMETIC, command, error))
		return -1;
	code = code_new(input.symbols);
	while ((status = input_next(&input, &sample, error)) > 0)
		code_add(code, &sample);
	status = status ?: show(&input, &options->input, code, error);
	code_free(code);
	return input_close(&input, status);
}

const struct command ops_command = {
	.name = "ops",
	.summary = "Show how many adds, multiplies and divides each function does",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope ops -- ./solver\n"
		    "pmuscope ops --json -p 1234 --duration 5s\n"
		    "pmuscope record --for ops -- ./solver; pmuscope ops -n all",
	.groups = { INPUT_OPTION_GROUPS(struct ops_options) },
	.options_size = sizeof(struct ops_options),
	.run = run,
};
