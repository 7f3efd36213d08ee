// SPDX-License-Identifier: GPL-2.0-only
// Says what instructions do, and how their accesses fare.
#include "report/annotation_words.h"

#include <math.h>

#include "base/text.h"
#include "report/load.h"

#define MAX_CALLEE_COLUMNS 60

char *words_instruction(const struct annotation *annotation, uint32_t index)
{
	const struct flow *flow = &annotation->flow;
	const struct instruction *is = flow_at(flow, index);
	struct symbols *symbols = annotation->code->symbols;
	char *text = instruction_text(flow->code + (is->address - flow->address), is->length,
				      is->address, flow->is_32_bit);
	char *callee, *named;
	uint32_t target;

	if (!is->target || is->target - flow->address < flow->size)
		return text;
	target = profile_location(symbols->profile, flow->object, flow_offset(flow, is->target));
	callee = text_fit(symbols_name_at(symbols, target), MAX_CALLEE_COLUMNS);
	named = format_string("%s <%s>", text, callee);
	free(callee);
	free(text);
	return named;
}

char *words_place(const struct annotation *annotation, uint32_t index)
{
	return source_own_place(annotation->code->symbols, annotation_location(annotation, index));
}

static char *paid_text(const struct annotation *annotation, const struct annotated_load *load)
{
	const char *field = annotation_load(annotation, load->payer)->field;
	char *place = words_place(annotation, load->payer);
	char *text = format_string(
		"hits because the load%s%s at %s already paid for the cache line%s",
		field ? " of " : "", field ?: "", place,
		load->summary.miss_share > 0.5 ? ", and only waits for it to arrive" : "");

	free(place);
	return text;
}

static char *words_load(const struct annotation *annotation, const struct annotated_load *load)
{
	char *what, *text;

	if (!annotated_load_matters(load))
		return NULL;
	if (load->suspected)
		what = copy_string("the samples just below probably wait for this load");
	else
		what = load->misses ? load_text(&load->summary) : paid_text(annotation, load);
	text = format_string("%s%s%s%s", load->field ?: "", load->field ? ": " : "", what,
			     load->chases ? "; pointer chasing" : "");
	free(what);
	return text;
}

static char *words_store(const struct annotated_store *store)
{
	return format_string("%s%s%s of its stores miss L1", store->field ?: "",
			     store->field ? ": " : "", figure_percent(store->miss_share).text);
}

char *words_access(const struct annotation *annotation, uint32_t index)
{
	const struct annotated_load *load = annotation_load(annotation, index);
	const struct annotated_store *store = annotation_store(annotation, index);

	return store ? words_store(store) : load ? words_load(annotation, load) : NULL;
}

// A block that no sample saw may still have run.
struct figure words_runs(const struct annotation *annotation, uint32_t index)
{
	double executions = annotation_executions(annotation, index);

	if (!annotation->flow.instructions.at[index].starts_block || isnan(executions))
		return (struct figure){ "" };
	return executions > 0 ? figure_amount(executions) : (struct figure){ "-" };
}
