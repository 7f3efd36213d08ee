// SPDX-License-Identifier: GPL-2.0-only
// Lists a function: each source line above the instructions that it became.
#include "report/annotation.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "report/annotation_findings.h"
#include "report/annotation_words.h"

// A block is shown from this share of the time, or this share of the busiest block's count.
#define MIN_TIME 0.002
#define MIN_COUNT 0.02
#define MARGIN 15 // columns left of the code

struct listing {
	const struct page *page;
	const struct annotation *annotation;
	struct source_text *source;
	bool *on_chain; // by instruction
	struct source_line line;
	size_t folded;
};

static bool same_line(struct source_line a, struct source_line b)
{
	return a.number == b.number &&
	       (a.path == b.path || (a.path && b.path && !strcmp(a.path, b.path)));
}

static struct figure share_of(const struct annotation *annotation, double cost)
{
	struct figure figure = { "" };
	double percent = 100 * cost / annotation->time.weight;

	if (percent >= 0.05)
		snprintf(figure.text, sizeof(figure.text), "%.1f%%", percent);
	return figure;
}

static void print_source(struct listing *listing, uint32_t index)
{
	const struct annotation *annotation = listing->annotation;
	struct source_line line = annotation_line(annotation, index);
	const char *text;
	char *place;

	if (!line.path || same_line(line, listing->line))
		return;
	listing->line = line;
	text = source_text_line(listing->source, annotation_location(annotation, index), line);
	place = source_line_text(line);
	page_line(listing->page, "%*s%s%s%.200s", MARGIN, "", place, text ? "  " : "", text ?: "");
	free(place);
}

static void print_instruction(struct listing *listing, uint32_t index)
{
	const struct annotation *annotation = listing->annotation;
	char *text = words_instruction(annotation, index);
	char *words = words_access(annotation, index);

	print_source(listing, index);
	page_line(listing->page, "%6s %6s  %c %" PRIx64 "  %s",
		  share_of(annotation, annotation->instructions[index].cost).text,
		  words_runs(annotation, index).text, listing->on_chain[index] ? '*' : ' ',
		  flow_at(&annotation->flow, index)->address, text);
	if (words) {
		free(text);
		text = format_string("^ %s", words);
		page_paragraph(listing->page, MARGIN + 4, text);
	}
	free(words);
	free(text);
}

static void end_fold(struct listing *listing)
{
	if (!listing->folded)
		return;
	page_line(listing->page, "%*s... %s cold instruction%s", MARGIN, "",
		  text_count(listing->folded).text, listing->folded > 1 ? "s" : "");
	listing->folded = 0;
	listing->line = (struct source_line){ 0 };
}

static bool is_warm(const struct listing *listing, size_t index, double busiest)
{
	const struct annotation *annotation = listing->annotation;
	const struct block *block = &annotation->flow.blocks.at[index];
	bool on_chain = false;
	double cost = 0;

	for (uint32_t i = block->first; i < block->end; i++) {
		cost += annotation->instructions[i].cost;
		on_chain |= listing->on_chain[i];
	}
	return on_chain || cost > MIN_TIME * annotation->time.weight ||
	       annotation->counts[index].executions > MIN_COUNT * busiest;
}

// Returns whether there is a chain to mark.
static bool mark_chains(struct listing *listing)
{
	bool any = false;

	vec_for_each(loop, &listing->annotation->loops) {
		if (!annotated_chain_matters(loop))
			continue;
		vec_for_each(link, &loop->chain.links)
			any = listing->on_chain[link->instruction] = true;
	}
	return any;
}

static void print_listing(struct listing *listing, bool whole)
{
	const struct annotation *annotation = listing->annotation;
	const struct flow *flow = &annotation->flow;
	double busiest = 0;

	fprintf(listing->page->out, "\n  Cost   Runs%s\n",
		mark_chains(listing) ? "  * is on a loop's chain" : "");
	for (size_t i = 0; i < flow->blocks.count; i++)
		busiest = fmax(busiest, annotation->counts[i].executions);
	for (size_t i = 0; i < flow->blocks.count; i++) {
		const struct block *block = &flow->blocks.at[i];

		if (!whole && !is_warm(listing, i, busiest)) {
			listing->folded += block->end - block->first;
			continue;
		}
		end_fold(listing);
		for (uint32_t index = block->first; index < block->end; index++)
			print_instruction(listing, index);
	}
	end_fold(listing);
}

void annotation_print(const struct page *page, const struct annotation *annotation,
		      struct source_text *source, bool whole)
{
	const struct code *code = annotation->code;
	struct listing listing = { page, annotation, source };

	page_line(page, "%s of %s, %s: %s in %s",
		  figure_percent(annotation->time.weight / code->time.weight).text,
		  code->time_event ?: "the events", text_samples(annotation->time.samples).text,
		  symbols_name(code->symbols, annotation->function),
		  symbols_image(code->symbols, annotation->flow.object)->object.name);
	if (annotation->problem) {
		page_line(page, "  Its code is unavailable: %s.", annotation->problem);
		return;
	}
	annotation_print_findings(page, annotation, source);
	listing.on_chain = allocate(annotation->flow.instructions.count, sizeof(bool));
	print_listing(&listing, whole);
	free(listing.on_chain);
	if (!annotation_line(annotation, 0).path)
		page_line(page,
			  "Source lines and field names need debug information: build with -g.");
}

void annotation_print_basis(const struct page *page, const struct code *code)
{
	enum count_basis basis = code_basis(code);
	bool moves = basis && code->sampled_loads && code->time_trigger == TRIGGER_CYCLES;
	const char *missing = code->sampled_loads ? "Execution counts"
			      : basis		  ? "Cache levels"
						  : "Execution counts and cache levels";
	char *text = format_string(
		"Cost is the share of the function's samples%s.%s%s%s",
		moves ? ", with the stall after a miss moved back to its load or store"
		      : ", which tend to land just after a slow instruction",
		basis ? " Runs is each basic block's execution count, estimated from " : "",
		basis ? count_basis_name(basis) : "", basis ? "." : "");

	page_paragraph(page, 0, text);
	free(text);
	if (basis && code->sampled_loads)
		return;
	text = format_string(
		"%s are unavailable in these samples. 'pmuscope annotate -- COMMAND' and 'pmuscope record --for annotate' take them where the CPU can.",
		missing);
	page_paragraph(page, 0, text);
	free(text);
}
