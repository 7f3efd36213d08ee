// SPDX-License-Identifier: GPL-2.0-only
// Says what loads and loops do, and what would help.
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

char *words_loop_place(const struct annotation *annotation, const struct annotated_loop *loop)
{
	const struct flow *flow = &annotation->flow;
	char *first = source_line_text(loop->first_line), *range;

	if (!first)
		return words_place(annotation,
				   flow->blocks.at[flow->loops.at[loop->loop].header].first);
	if (loop->last_line.number == loop->first_line.number)
		return first;
	range = format_string("%s-%d", first, loop->last_line.number);
	free(first);
	return range;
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

char *words_load(const struct annotation *annotation, const struct annotated_load *load)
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

static char *unknown_text(const struct annotation *annotation)
{
	if (annotation->code->time_trigger != TRIGGER_CYCLES)
		return copy_string("The limit is unavailable, since cycles were not sampled.");
	return copy_string(
		code_basis(annotation->code)
			? "The limit is unavailable, since too few iterations were seen."
			: "The limit is unavailable, since iterations were not counted.");
}

static char *misses_text(const struct annotated_loop *loop)
{
	if (loop->chases)
		return copy_string(
			"The limit is cache misses, through pointer chasing: each address comes from the previous iteration's load, so the misses cannot overlap. Keep the items in an array in the order of the walk, or walk several lists at once.");
	if (loop->contended_cycles > loop->miss_cycles / 2)
		return copy_string(
			"The limit is cache misses on lines that other cores write; 'pmuscope mem' tells true sharing from false.");
	return copy_string(
		"The limit is cache misses. Touch fewer cache lines, visit them in order, or prefetch some iterations ahead.");
}

static char *chain_text(const struct annotated_loop *loop)
{
	double gain = fmin(loop->chain.cycles, loop->cycles) / loop->model.throughput_cycles;
	const char *cure = "Split the work into independent accumulators or streams";
	bool through_memory = false;

	vec_for_each(link, &loop->chain.links)
		through_memory |= link->route == ROUTE_MEMORY;
	if (loop->limit == LIMIT_PARALLEL_CHAINS)
		return format_string(
			"The loop is not serial: %u independent chains already overlap, and their latency sets the pace. More of them could gain %.1f times at most.",
			loop->chain.siblings, fmax(gain, 1));
	if (through_memory)
		cure = "It passes through memory, so keep the value in a register (optimise, or copy it to a local), and split the work into independent accumulators or streams";
	else if (loop->chases)
		cure = "Each load's address depends on the last, so interleave several walks or streams";
	return format_string(
		"The limit is a dependency chain: each iteration waits for the result of the one before. %s; the core has room for %.1f times the speed.",
		cure, fmax(gain, 1));
}

char *words_verdict(const struct annotation *annotation, const struct annotated_loop *loop)
{
	switch (loop->limit) {
	case LIMIT_CHAIN:
	case LIMIT_PARALLEL_CHAINS:
		return chain_text(loop);
	case LIMIT_MISSES:
		return misses_text(loop);
	case LIMIT_MISPREDICTIONS:
		return copy_string(
			"The limit is mispredicted branches; 'pmuscope branches' says which, and what would help.");
	case LIMIT_THROUGHPUT:
		return format_string(
			"The limit is throughput, of %s: no chain holds the loop back. Only less work, or wider vectors, will help.",
			loop->model.busiest);
	case LIMIT_UNCLEAR:
		if (isnan(loop->misses))
			return copy_string(
				"The limit is unclear: no chain, misprediction or unit explains the cycles. Cache misses may, but loads were not sampled.");
		return format_string(
			"The limit is unclear: no chain, miss, misprediction or unit that was seen explains the cycles. %s",
			loop->calls
				? "Chains through the functions that it calls are not followed."
				: "'pmuscope stat' shows whether the front end or stores are to blame.");
	default:
		return unknown_text(annotation);
	}
}

// A block that no sample saw may still have run.
struct figure words_runs(const struct annotation *annotation, uint32_t index)
{
	double executions = annotation_executions(annotation, index);

	if (!annotation->flow.instructions.at[index].starts_block || isnan(executions))
		return (struct figure){ "" };
	return executions > 0 ? figure_amount(executions) : (struct figure){ "-" };
}

char *words_loop_title(const struct annotation *annotation, const struct annotated_loop *loop)
{
	static const char *const without[2][2] = {
		{ "", ", without its inner loops" },
		{ ", without what it calls", ", without its inner loops and what it calls" },
	};
	char *place = words_loop_place(annotation, loop);
	char *title = format_string(
		"Loop at %s: %s of the function%s%s", place,
		figure_percent(loop->time.weight / annotation->time.weight).text,
		without[loop->calls][loop->has_inner], loop->thin ? " (thin evidence)" : "");

	free(place);
	return title;
}
