// SPDX-License-Identifier: GPL-2.0-only
// One function, instruction by instruction, with the verdict on its loop and the source line and
// the load of the selected one.
#include <inttypes.h>
#include <math.h>

#include "analysis/annotation.h"
#include "base/text.h"
#include "report/annotation_words.h"
#include "report/loop_words.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define DETAIL_LINES 4
#define LOOP_LINES 5
#define HOT_SHARE 0.05

struct instruction_row {
	const struct annotation *annotation;
	uint32_t index;
	bool on_chain;
};

struct code_listing {
	struct code *code; // of time alone, if there is no tally to show
	struct annotation annotation;
	struct source_text source;
	struct data_names names;
	VEC(struct instruction_row) rows;
	char *problem;
};

enum field {
	FIELD_SHARE,
	FIELD_BAR,
	FIELD_RUNS,
	FIELD_CHAIN,
	FIELD_ADDRESS,
	FIELD_INSTRUCTION,
	FIELD_LOAD,
	FIELD_SOURCE,
};

static double share_of(const struct instruction_row *row)
{
	return row->annotation->instructions[row->index].cost / row->annotation->time.weight;
}

static uint64_t address_of(const struct instruction_row *row)
{
	return flow_at(&row->annotation->flow, row->index)->address;
}

static struct cell load_cell(const struct instruction_row *row)
{
	const struct annotated_load *load = annotation_load(row->annotation, row->index);
	const struct annotated_store *store = annotation_store(row->annotation, row->index);
	char cycles[32] = "";

	if (store)
		return (struct cell){ format_string("store misses %s", store->field ?: ""),
				      STYLE_WARNING,
				      row->annotation->instructions[row->index].stall };
	if (!load || !annotated_load_matters(load) || load->suspected)
		return text_cell("", STYLE_PLAIN);
	if (load->misses && !isnan(load->summary.miss_latency))
		snprintf(cycles, sizeof(cycles), "%.0fc ", load->summary.miss_latency);
	return (struct cell){ format_string("%s%s %s", cycles,
					    load->misses ? level_name(load->summary.level)
							 : "paid for",
					    load->field ?: ""),
			      load->misses ? STYLE_WARNING : STYLE_FAINT, load->summary.wait };
}

static struct cell cell(const void *data, int field)
{
	const struct instruction_row *row = data;
	double share = share_of(row);

	switch (field) {
	case FIELD_SHARE:
		return share > 0 ? share_cell(share) : text_cell("", STYLE_PLAIN);
	case FIELD_RUNS:
		return (struct cell){ copy_string(words_runs(row->annotation, row->index).text),
				      STYLE_PLAIN,
				      annotation_executions(row->annotation, row->index) };
	case FIELD_CHAIN:
		return (struct cell){ copy_string(row->on_chain ? "*" : ""), STYLE_WARNING,
				      row->on_chain };
	case FIELD_LOAD:
		return load_cell(row);
	case FIELD_ADDRESS:
		return (struct cell){ format_string("%" PRIx64, address_of(row)), STYLE_FAINT,
				      -(double)row->index };
	case FIELD_INSTRUCTION:
		return (struct cell){ words_instruction(row->annotation, row->index),
				      share >= HOT_SHARE ? STYLE_STRONG : STYLE_PLAIN, NAN };
	default:
		return (struct cell){ words_place(row->annotation, row->index), STYLE_ACCENT, NAN };
	}
}

static void paint(struct pen *pen, const void *row, int field)
{
	paint_share(pen, STYLE_SHARE, share_of(row));
}

static const struct column columns[] = {
	{ "SHARE", 6, .which = FIELD_SHARE, .cell = cell },
	{ "", 10, .rank = 4, .which = FIELD_BAR, .paint = paint },
	{ "RUNS", 4, .which = FIELD_RUNS, .cell = cell },
	{ "", 1, .which = FIELD_CHAIN, .cell = cell },
	{ "ADDRESS", 8, .rank = 3, .which = FIELD_ADDRESS, .cell = cell },
	{ "INSTRUCTION", 25, 80, .left = true, .which = FIELD_INSTRUCTION, .cell = cell },
	{ "LOAD", 21, 48, .rank = 1, .left = true, .which = FIELD_LOAD, .cell = cell },
	{ "SOURCE", 16, 40, .rank = 2, .left = true, .which = FIELD_SOURCE, .cell = cell },
	{ 0 },
};

void code_listing_free(struct code_listing *listing)
{
	if (!listing)
		return;
	annotation_free(&listing->annotation);
	data_names_free(&listing->names);
	source_text_free(&listing->source);
	code_free(listing->code);
	vec_free(&listing->rows);
	free(listing->problem);
	free(listing);
}

static void mark_chains(struct code_listing *listing)
{
	vec_for_each(loop, &listing->annotation.loops) {
		vec_for_each(link, &loop->chain.links)
			listing->rows.at[link->instruction].on_chain |=
				annotated_chain_matters(loop);
	}
}

static struct code_listing *list_function(struct tui *tui, uint32_t function)
{
	struct code_listing *listing = allocate(1, sizeof(*listing));
	struct annotation *annotation = &listing->annotation;
	const struct live_tally *tally = tui_tally(tui);
	struct code *code = tally ? tally->code : NULL;
	struct live *live = tui->view->live;

	if (!code || function >= code->functions.count ||
	    !code->functions.at[function].time.samples)
		code = listing->code = live_code(live, tui_place(tui)->scope, function);
	listing->source.symbols = listing->names.symbols = live_symbols(live);
	code_settle(code);
	annotation_build(annotation, code, function, &listing->names, live_model(live));
	if (annotation->problem)
		listing->problem =
			format_string("Its code is unavailable: %s.", annotation->problem);
	for (uint32_t i = 0; !annotation->problem && i < annotation->flow.instructions.count; i++)
		vec_push(&listing->rows, (struct instruction_row){ annotation, i });
	mark_chains(listing);
	return listing;
}

// Leaves out those that would be empty.
static void choose_columns(struct pane *pane, const struct code_listing *listing)
{
	struct column chosen[ARRAY_SIZE(columns)] = { 0 }, *end = chosen;
	bool counted = code_basis(listing->annotation.code);
	bool misses = listing->annotation.stores.count;

	vec_for_each(load, &listing->annotation.loads)
		misses |= load->misses;
	for (const struct column *column = columns; column->title; column++) {
		if ((!counted && (column->which == FIELD_RUNS || column->which == FIELD_CHAIN)) ||
		    (!misses && column->which == FIELD_LOAD))
			continue;
		*end = *column;
		if (column->which == FIELD_ADDRESS && listing->rows.count &&
		    address_of(listing->rows.at) > UINT32_MAX)
			end->width = 16;
		end++;
	}
	// The column that it was sorted by may be gone.
	if (pane->sorted_by > end - chosen)
		pane->sorted_by = 0;
	pane_begin(pane, chosen);
}

// A long function opens at its hottest instruction.
static void select_hottest(struct pane *pane, const struct code_listing *listing)
{
	double most = 0;

	vec_for_each(row, &listing->rows) {
		if (share_of(row) > most) {
			most = share_of(row);
			pane->selected_key = row->index;
			pane->chosen = true;
		}
	}
}

static void build(struct tui *tui, struct pane *pane)
{
	const struct live_row *function = functions_find(tui, tui_place(tui));
	bool was_plain = tui->listing && tui->listing->code;

	code_listing_free(tui->listing);
	tui->listing = function ? list_function(tui, function->function) : NULL;
	// With the stalls moved to their loads, another instruction may be the hottest.
	if (was_plain && tui_tally(tui) && !(tui->listing && tui->listing->code))
		pane->chosen = false;
	if (!tui->listing) {
		pane_begin(pane, columns);
		pane->empty = tui_tally(tui) && !tui_tally(tui)->intervals
				      ? "No samples yet."
				      : "The function has no samples in the latest intervals.";
		return;
	}
	choose_columns(pane, tui->listing);
	pane->empty = tui->listing->problem;
	vec_for_each(row, &tui->listing->rows)
		pane_add(pane, (struct pane_row){ row, row->index });
	if (!pane->chosen && !pane->sorted_by)
		select_hottest(pane, tui->listing);
}

// The hot loop that holds the instruction, or else the hottest.
static void draw_loop(const struct annotation *annotation, uint32_t index, struct area area)
{
	const struct flow *flow = &annotation->flow;
	const struct annotated_loop *loop = annotation->loops.at;
	struct pen pen = area_line(&area);
	char *title, *verdict;

	vec_for_each(other, &annotation->loops) {
		if (other->loop == flow->blocks.at[flow->instructions.at[index].block].loop)
			loop = other;
	}
	title = words_loop_title(annotation, loop);
	verdict = words_verdict(annotation, loop);
	if (loop->judged)
		pen_print_right(&pen, STYLE_WARNING, " %.1f cycles an iteration ",
				loop->account.cycles);
	paint_heading(pen, title, "");
	area_wrap(&area, area_height(&area), STYLE_PLAIN, verdict);
	free(verdict);
	free(title);
}

static void draw_basis(const struct tui *tui, struct area *area)
{
	const struct code *code = tui->listing->annotation.code;
	enum count_basis basis = code_basis(code);
	char *text;

	if (!tui_tally(tui)) {
		area_wrap(area, 2, STYLE_FAINT, tui->view->no_tally ?: "");
		area_wrap(area, 1, STYLE_FAINT,
			  "Samples tend to land just after a slow instruction.");
		return;
	}
	text = format_string("RUNS in %s: %s%s. %s", tui_tally_span(tui).text,
			     basis ? "estimated from " : "unavailable",
			     basis ? count_basis_name(basis) : "",
			     code->sampled_loads ? "* is on a chain." : "No load was sampled.");
	area_wrap(area, 2, STYLE_FAINT, text);
	free(text);
}

static void draw_source(struct code_listing *listing, uint32_t index, struct area *area)
{
	const struct annotation *annotation = &listing->annotation;
	struct source_line line = annotation_line(annotation, index);
	char *place = words_place(annotation, index);
	char *words = words_access(annotation, index);
	const char *text = "Source lines need debug information: build with -g.";

	if (line.path)
		text = source_text_line(&listing->source, annotation_location(annotation, index),
					line)
			       ?: "The source file was not found.";
	paint_heading(area_line(area), place, "");
	area_wrap(area, 1, STYLE_PLAIN, text);
	area_wrap(area, 2, STYLE_WARNING, words ?: "");
	free(words);
	free(place);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	const struct instruction_row *selected = pane_selection(pane);
	struct code_listing *listing = tui->listing;
	const struct annotation *annotation = listing ? &listing->annotation : NULL;
	struct area table;

	if (annotation) {
		struct pen pen = area_line(area);

		pen_print_right(&pen, STYLE_FAINT, " %s of %s ",
				text_samples(annotation->time.samples).text,
				annotation->code->time_event ?: tui->view->event);
		paint_heading(pen, symbols_name(annotation->code->symbols, annotation->function),
			      "");
	}
	if (selected && listing && !listing->code && annotation->loops.count &&
	    area_height(area) > 2 * LOOP_LINES + DETAIL_LINES)
		draw_loop(annotation, selected->index, area_take(area, LOOP_LINES));
	// What follows the hottest instruction matters as much as what leads to it.
	if (!pane->rows_shown && pane->selected > (size_t)area_height(area) / 3)
		pane->first_shown = pane->selected - area_height(area) / 3;
	table = area_take(area, area_height(area) - DETAIL_LINES);
	pane_draw(pane, &table, true);
	if (selected && listing) {
		draw_source(listing, selected->index, area);
		draw_basis(tui, area);
	}
}

const struct screen code_screen = { "Code", .purpose = SAMPLING_CODE, .build = build,
				    .draw = draw };
