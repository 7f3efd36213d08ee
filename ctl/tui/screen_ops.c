// SPDX-License-Identifier: GPL-2.0-only
// Adds, multiplies and divides by function, and by vector width for the selected one.
#include <math.h>

#include "report/ops.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define MAX_ROWS 500
#define DETAIL_LINES 9

// The other fields are operations.
enum field {
	FIELD_MARGIN = OPERATIONS,
	FIELD_NAME,
};

struct arithmetic_row {
	const struct ops_counts *counts;
	const char *name;
	const char *problem; // or NULL
	enum width width;    // WIDTHS means all
};

struct ops_listing {
	struct ops_table table;
	VEC(struct arithmetic_row) rows;
};

static struct cell cell(const void *data, int field)
{
	const struct arithmetic_row *row = data;

	if (field == FIELD_NAME && row->width != WIDTHS)
		return (struct cell){ format_string("%s%s", width_key(row->width),
						    row->width > WIDTH_X87 ? "-bit" : ""),
				      STYLE_ACCENT, NAN };
	if (field == FIELD_NAME)
		return text_cell(row->name, STYLE_STRONG);
	if (row->problem)
		return text_cell("n/a", STYLE_FAINT);
	if (field == FIELD_MARGIN)
		return text_cell(row->width == WIDTHS ? ops_margin(row->counts).text : "",
				 STYLE_FAINT);
	return (struct cell){ copy_string(ops_figure(row->counts, field, row->width).text),
			      STYLE_PLAIN, ops_sum(row->counts, field) };
}

static const struct column columns[] = {
	{ "INT-ADD", 7, .which = OPERATION_INT_ADD, .cell = cell },
	{ "INT-MUL", 7, .rank = 2, .which = OPERATION_INT_MUL, .cell = cell },
	{ "INT-DIV", 7, .rank = 2, .which = OPERATION_INT_DIV, .cell = cell },
	{ "FP-ADD", 6, .which = OPERATION_FP_ADD, .cell = cell },
	{ "FP-MUL", 6, .which = OPERATION_FP_MUL, .cell = cell },
	{ "FMA", 6, .rank = 1, .which = OPERATION_FP_FMA, .cell = cell },
	{ "FP-DIV", 6, .rank = 1, .which = OPERATION_FP_DIV, .cell = cell },
	{ "SQRT", 6, .rank = 3, .which = OPERATION_FP_SQRT, .cell = cell },
	{ "MARGIN", 6, .rank = 4, .which = FIELD_MARGIN, .cell = cell },
	{ "FUNCTION", 17, 200, .left = true, .which = FIELD_NAME, .cell = cell },
	{ 0 },
};

void ops_listing_free(struct ops_listing *listing)
{
	if (!listing)
		return;
	ops_table_free(&listing->table);
	vec_free(&listing->rows);
	free(listing);
}

static struct ops_listing *list_ops(const struct code *code)
{
	struct ops_listing *listing = allocate(1, sizeof(*listing));
	struct ops_table *table = &listing->table;

	ops_table_build(table, code, NULL);
	if (table->rows.count)
		vec_push(&listing->rows,
			 (struct arithmetic_row){
				 &table->total, "(total)",
				 table->unread_share < 0.995 ? NULL : "no function could be read",
				 WIDTHS });
	for (size_t i = 0; i < table->rows.count && i < MAX_ROWS; i++) {
		const struct ops_row *row = &table->rows.at[i];

		vec_push(&listing->rows,
			 (struct arithmetic_row){ &row->counts,
						  symbols_name(code->symbols, row->function),
						  row->problem, WIDTHS });
	}
	return listing;
}

static void build(struct tui *tui, struct pane *pane)
{
	const struct live_tally *tally = tui_tally(tui);

	ops_listing_free(tui->ops);
	tui->ops = NULL;
	pane_begin(pane, columns);
	pane->empty = tui->view->no_tally;
	if (!tally)
		return;
	pane->empty = tally->code->time.samples && !code_basis(tally->code)
			      ? "Unavailable: these samples do not tell how often code ran."
			      : "No samples yet.";
	tui->ops = list_ops(tally->code);
	for (size_t i = 0; i < tui->ops->rows.count; i++)
		pane_add(pane, (struct pane_row){ &tui->ops->rows.at[i],
						  i ? tui->ops->table.rows.at[i - 1].function
						    : UINT64_MAX,
						  !i });
}

static void draw_widths(struct tui *tui, const struct arithmetic_row *selected, struct area *area)
{
	struct arithmetic_row rows[WIDTHS];

	pane_begin(&tui->detail, columns);
	tui->detail.columns[tui->detail.column_count - 1].title = "WIDTH";
	tui->detail.empty = NULL;
	for (enum width width = 0; width < WIDTHS; width++) {
		rows[width] = (struct arithmetic_row){ selected->counts, .width = width };
		if (ops_has_width(selected->counts, width, OPERATION_FP_OTHER))
			pane_add(&tui->detail, (struct pane_row){ &rows[width] });
	}
	pane_end(&tui->detail);
	pane_draw(&tui->detail, area, false);
	tui->detail.rows.count = 0;
}

static void draw_detail(struct tui *tui, const struct arithmetic_row *selected, struct area *area)
{
	char *legend = ops_legend(&tui->ops->table), *omission = ops_omission(&tui->ops->table);

	paint_heading(area_line(area), selected->name, "");
	if (selected->problem) {
		struct pen pen = area_line(area);

		pen_print(&pen, STYLE_PLAIN, " Its code is unavailable: %s.", selected->problem);
	} else {
		draw_widths(tui, selected, area);
	}
	area_wrap(area, 2, STYLE_WARNING, omission ?: "");
	area_wrap(area, area_height(area), STYLE_FAINT, legend);
	free(legend);
	free(omission);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	char remark[64] = "unavailable";

	if (tui->ops)
		snprintf(remark, sizeof(remark), "estimated, in %s", tui_tally_span(tui).text);
	paint_heading(area_line(area), "Operations", remark);
	pane_draw_above(pane, area, pane->rows.count ? DETAIL_LINES : 0);
	if (tui->ops && pane_selection(pane))
		draw_detail(tui, pane_selection(pane), area);
}

const struct screen ops_screen = { "Ops", 'o', SAMPLING_ARITHMETIC, .build = build, .draw = draw };
