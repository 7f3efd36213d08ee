// SPDX-License-Identifier: GPL-2.0-only
// Parses the ways to group samples, and tallies an input by them.
#include "cmd/breakdown.h"

#include "analysis/stack.h"
#include "base/clock.h"

static const struct option_word keys[] = {
	{ "function", BY_FUNCTION }, { "line", BY_LINE },	{ "object", BY_OBJECT },
	{ "command", BY_COMMAND },   { "process", BY_PROCESS }, { "thread", BY_THREAD },
	{ "cpu", BY_CPU },	     { "time", BY_TIME },	{ 0 },
};

static int option_by(void *field, const char *text, struct error *error)
{
	return option_words(field, text, keys, error);
}

// Commas belong to C++ names, so each pattern takes an option of its own.
static int option_function(void *field, const char *text, struct error *error)
{
	vec_push((pattern_list *)field, copy_string(text));
	vec_push((pattern_list *)field, format_string("%s(*", text));
	return 0;
}

#define AT(field) offsetof(struct breakdown_options, field)

const struct option_spec breakdown_option_specs[] = {
	{ 0, "by", "KEY,...", "function, line, object, command, process, thread, cpu, time",
	  option_by, AT(by) },
	{ 0, "slice", "MS", "the length of a slice of --by time (default: 1s)", option_milliseconds,
	  AT(slice_ns) },
	{ 0, "inline", NULL, "show inlined functions in their own right", option_flag,
	  AT(inlined) },
	{ 'f', "function", "NAME", "show only this function, with its whole tree", option_function,
	  AT(functions) },
	{ 0 },
};

struct hotspots breakdown_hotspots(const struct breakdown_options *options, unsigned int usual)
{
	struct hotspots hotspots = { .by = options->by ?: usual,
				     .slice_ns = options->slice_ns ?: NS_PER_SECOND };

	if (options->inlined || options->functions.count)
		hotspots.by |= BY_FUNCTION;
	if (options->slice_ns)
		hotspots.by |= BY_TIME;
	return hotspots;
}

int breakdown_next(struct input *input, struct hotspots *hotspots, bool stacks,
		   struct sample *sample, struct error *error)
{
	int more = input_next(input, sample, error);

	hotspots->profile = input->profile;
	if (more <= 0)
		return more;
	// A pipe names its events only as it is read.
	if (input->admitted == 1)
		hotspots->with_stacks = stacks && hotspots->by & BY_CODE &&
					source_has_stacks(input->profile->source);
	if (hotspots->by & BY_CPU && sample->cpu < 0)
		return fail(error, "%s does not say on which CPU its samples were taken",
			    input->name);
	hotspots_add(hotspots, sample);
	return 1;
}
