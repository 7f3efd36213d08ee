// SPDX-License-Identifier: GPL-2.0-only
// One function, instruction by instruction, and the source line of the selected one.
#include <inttypes.h>
#include <math.h>

#include "analysis/annotation.h"
#include "base/text.h"
#include "report/annotation_words.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define DETAIL_LINES 4
#define ADDRESS_COLUMN 2
#define HOT_SHARE 0.05

struct instruction_row {
	const struct annotation *annotation;
	uint32_t index;
};

struct code_listing {
	struct code *code;
	struct annotation annotation;
	struct source_text source;
	struct data_names names;
	VEC(struct instruction_row) rows;
	char *problem;
};

enum field {
	FIELD_SHARE,
	FIELD_ADDRESS,
	FIELD_INSTRUCTION,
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

static struct cell cell(const void *data, int field)
{
	const struct instruction_row *row = data;
	double share = share_of(row);

	switch (field) {
	case FIELD_SHARE:
		return share > 0 ? share_cell(share) : text_cell("", STYLE_PLAIN);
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
	{ "", 10, .rank = 3, .paint = paint },
	{ "ADDRESS", 8, .rank = 2, .which = FIELD_ADDRESS, .cell = cell },
	{ "INSTRUCTION", 30, 80, .left = true, .which = FIELD_INSTRUCTION, .cell = cell },
	{ "SOURCE", 16, 40, .rank = 1, .left = true, .which = FIELD_SOURCE, .cell = cell },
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

static struct code_listing *list_function(struct live *live, struct live_scope scope,
					  uint32_t function)
{
	struct code_listing *listing = allocate(1, sizeof(*listing));
	struct annotation *annotation = &listing->annotation;

	listing->code = live_code(live, scope, function);
	listing->source.symbols = listing->names.symbols = live_symbols(live);
	annotation_build(annotation, listing->code, function, &listing->names);
	if (annotation->problem)
		listing->problem =
			format_string("Its code is unavailable: %s.", annotation->problem);
	for (uint32_t i = 0; !annotation->problem && i < annotation->flow.instructions.count; i++)
		vec_push(&listing->rows, (struct instruction_row){ annotation, i });
	return listing;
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

	code_listing_free(tui->listing);
	tui->listing = NULL;
	pane_begin(pane, columns);
	pane->empty = "The function has no samples in the latest intervals.";
	if (!function)
		return;
	tui->listing = list_function(tui->view->live, tui_place(tui)->scope, function->function);
	pane->empty = tui->listing->problem;
	if (tui->listing->rows.count && address_of(tui->listing->rows.at) > UINT32_MAX)
		pane->columns[ADDRESS_COLUMN].width = 16;
	vec_for_each(row, &tui->listing->rows)
		pane_add(pane, (struct pane_row){ row, row->index });
	if (!pane->chosen && !pane->sorted_by)
		select_hottest(pane, tui->listing);
}

static void draw_source(struct code_listing *listing, uint32_t index, struct area *area)
{
	const struct annotation *annotation = &listing->annotation;
	struct source_line line = annotation_line(annotation, index);
	char *place = words_place(annotation, index);
	const char *text = "Source lines need debug information: build with -g.";

	if (line.path)
		text = source_text_line(&listing->source, annotation_location(annotation, index),
					line)
			       ?: "The source file was not found.";
	paint_heading(area_line(area), place, "");
	area_wrap(area, 1, STYLE_PLAIN, text);
	area_wrap(area, 2, STYLE_FAINT,
		  "Samples tend to land just after a slow instruction. 'pmuscope annotate' adds "
		  "execution counts, cache misses and what limits each loop.");
	free(place);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	const struct instruction_row *selected = pane_selection(pane);
	struct code_listing *listing = tui->listing;
	struct area table;

	if (listing) {
		struct pen pen = area_line(area);

		pen_print_right(&pen, STYLE_FAINT, " %s samples of %s ",
				text_count(listing->annotation.time.samples).text,
				tui->view->event);
		paint_heading(pen,
			      symbols_name(listing->code->symbols, listing->annotation.function),
			      "");
	}
	// What follows the hottest instruction matters as much as what leads to it.
	if (!pane->rows_shown && pane->selected > (size_t)area_height(area) / 3)
		pane->first_shown = pane->selected - area_height(area) / 3;
	table = area_take(area, area_height(area) - DETAIL_LINES);
	pane_draw(pane, &table, true);
	if (selected && listing)
		draw_source(listing, selected->index, area);
}

const struct screen code_screen = { "Code", .build = build, .draw = draw };
