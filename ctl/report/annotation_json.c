// SPDX-License-Identifier: GPL-2.0-only
// An annotated function as JSON.
#include <inttypes.h>
#include <math.h>

#include "analysis/loop.h"
#include "report/annotation.h"
#include "report/annotation_words.h"
#include "report/load.h"
#include "report/loop_json.h"
#include "report/loop_words.h"
#include "report/place.h"

// Takes over `text`.
static json_t *own_text(char *text)
{
	json_t *value = json_text(text);

	free(text);
	return value;
}

static json_t *address_json(const struct annotation *annotation, uint32_t index)
{
	return index == FLOW_NONE
		       ? json_null()
		       : json_sprintf("%#" PRIx64, flow_at(&annotation->flow, index)->address);
}

static json_t *instruction_json(const struct annotation *annotation, uint32_t index)
{
	return json_pack("{so so so}", "address", address_json(annotation, index), "text",
			 own_text(words_instruction(annotation, index)), "source",
			 place_line_json(annotation_line(annotation, index)));
}

static json_t *load_json(const struct annotation *annotation, const struct annotated_load *load)
{
	json_t *entry = json_pack("{so sb so sb so}", "field", json_text(load->field), "misses",
				  load->misses, "paid_by", address_json(annotation, load->payer),
				  "pointer_chasing", load->chases, "explanation",
				  own_text(words_access(annotation, load->instruction)));

	load_add_json(entry, &load->summary);
	return entry;
}

static json_t *store_json(const struct annotated_store *store)
{
	return json_pack("{so sI so}", "field", json_text(store->field), "samples",
			 (json_int_t)store->samples, "miss_share",
			 json_number_or_null(store->miss_share));
}

static json_t *block_json(const struct annotation *annotation, size_t index)
{
	const struct block *block = &annotation->flow.blocks.at[index];
	json_t *instructions = json_array();

	for (uint32_t i = block->first; i < block->end; i++) {
		const struct annotated_instruction *seen = &annotation->instructions[i];
		const struct annotated_load *load = annotation_load(annotation, i);
		const struct annotated_store *store = annotation_store(annotation, i);
		json_t *entry = instruction_json(annotation, i);

		json_object_update_new(
			entry,
			json_pack("{sI so so* so*}", "samples", (json_int_t)seen->time.samples,
				  "cost", json_number_or_null(seen->cost / annotation->time.weight),
				  "load", load ? load_json(annotation, load) : NULL, "store",
				  store ? store_json(store) : NULL));
		json_object_set_new(entry, "mispredictions",
				    json_number_or_null(round(seen->mispredicts)));
		json_array_append_new(instructions, entry);
	}
	return json_pack("{so so sI so}", "address", address_json(annotation, block->first),
			 "executions",
			 json_number_or_null(round(annotation->counts[index].executions)),
			 "executions_samples", (json_int_t)annotation->counts[index].samples,
			 "instructions", instructions);
}

static json_t *chain_json(const struct annotation *annotation, const struct chain *chain)
{
	static const char *const routes[] = { [ROUTE_REGISTER] = "register",
					      [ROUTE_ADDRESS] = "address",
					      [ROUTE_MEMORY] = "memory" };
	json_t *links = json_array();

	vec_for_each(link, &chain->links) {
		json_t *entry = instruction_json(annotation, link->instruction);

		json_object_update_new(entry,
				       json_pack("{so ss sb}", "cycles",
						 json_number_or_null(link->cycles), "through",
						 routes[link->route], "measured", link->measured));
		json_array_append_new(links, entry);
	}
	return links;
}

static json_t *loop_json(const struct annotation *annotation, const struct annotated_loop *loop)
{
	const struct account *account = &loop->account;
	double mispredicted = loop->judged ? account_cycles(account, CAUSE_MISPREDICTIONS) : NAN;
	double stalled = loop->judged ? account_cycles(account, CAUSE_MISSES) +
						account_cycles(account, CAUSE_STORES) +
						account_cycles(account, CAUSE_BANDWIDTH)
				      : NAN;
	json_t *measured =
		json_pack("{so so so so so so so so}", "iterations",
			  json_number_or_null(round(loop->iterations)), "cycles_per_iteration",
			  json_number_or_null(loop->cycles), "instructions",
			  json_number_or_null(loop->instructions), "misses",
			  json_number_or_null(loop->misses), "miss_cycles",
			  json_number_or_null(loop->miss_cycles), "mispredictions",
			  json_number_or_null(loop->mispredicts), "callee_cycles",
			  json_number_or_null(loop->callee_cycles), "callee_mispredictions",
			  json_number_or_null(loop->callee_mispredicts));
	json_t *inferred = json_pack(
		"{so ss? so si so so ss? so so}", "cycles", json_number_or_null(loop->model.cycles),
		"basis", loop->model.basis, "chain_cycles", json_number_or_null(loop->chain.cycles),
		"chains", (int)loop->chain.siblings, "chain", chain_json(annotation, &loop->chain),
		"throughput_cycles", json_number_or_null(loop->model.throughput_cycles), "busiest",
		loop->model.busiest, "misprediction_cycles",
		json_number_or_null(isnan(loop->mispredicts) ? NAN : mispredicted), "stall_cycles",
		json_number_or_null(stalled));

	return json_pack("{so so so ss? so sb sb sb sb so so so}", "source",
			 place_line_json(loop->first_line), "last_source",
			 place_line_json(loop->last_line), "cost",
			 json_number_or_null(loop->time.weight / annotation->time.weight), "limit",
			 loop_limit_key(loop), "verdict", own_text(words_verdict(annotation, loop)),
			 "pointer_chasing", loop->chases, "calls", loop->calls, "inner_loops",
			 loop->has_inner, "thin", loop->thin, "measured", measured, "inferred",
			 inferred, "account", account_json(annotation, loop));
}

static json_t *lines_json(const struct annotation *annotation, struct source_text *source)
{
	json_t *lines = json_array();

	vec_for_each(line, &annotation->lines) {
		const char *text = source_text_line(
			source, annotation_location(annotation, line->instruction), line->line);

		json_array_append_new(
			lines,
			json_pack("{so so so}", "source", place_line_json(line->line), "text",
				  json_text(text), "cost",
				  json_number_or_null(line->cost / annotation->time.weight)));
	}
	return lines;
}

json_t *annotation_json(const struct annotation *annotation, struct source_text *source)
{
	struct symbols *symbols = annotation->code->symbols;
	json_t *blocks = json_array(), *loops = json_array();

	for (size_t i = 0; i < annotation->flow.blocks.count; i++)
		json_array_append_new(blocks, block_json(annotation, i));
	vec_for_each(loop, &annotation->loops)
		json_array_append_new(loops, loop_json(annotation, loop));
	return json_pack(
		"{so so sI so ss? so so so}", "symbol",
		json_text(symbols_name(symbols, annotation->function)), "object",
		json_text(symbols_image(symbols, annotation->flow.object)->object.name), "samples",
		(json_int_t)annotation->time.samples, "share",
		json_number_or_null(annotation->time.weight / annotation->code->time.weight),
		"unavailable", annotation->problem, "lines", lines_json(annotation, source),
		"loops", loops, "blocks", blocks);
}
