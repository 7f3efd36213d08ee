// SPDX-License-Identifier: GPL-2.0-only
// The live branch table: each site's miss rate, and the targets of the selected one.
#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/branches.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define MAX_SITES 500
#define MAX_TARGETS 100

enum field {
	FIELD_SHARE,
	FIELD_SEEN,
	FIELD_RAN,
	FIELD_MISSES,
	FIELD_MISSED,
	FIELD_KIND,
	FIELD_NAME,
	FIELD_SOURCE,
};

static struct cell rate_cell(const struct branch_site *site)
{
	double margin = fmax(site->miss_high - site->miss_rate, site->miss_rate - site->miss_low);

	if (isnan(site->miss_rate))
		return text_cell("unknown", STYLE_FAINT);
	if (site->thin)
		return (struct cell){ format_string("thin %.0f-%.0f%%", floor(100 * site->miss_low),
						    ceil(100 * site->miss_high)),
				      STYLE_FAINT, NAN };
	return (struct cell){ format_string("%.0f%% %s%-2.0f", 100 * site->miss_rate,
					    MB_CUR_MAX > 1 ? "±" : "+-", ceil(100 * margin)),
			      site->miss_low >= 0.1 ? STYLE_BAD_SPECULATION : STYLE_PLAIN,
			      site->miss_rate };
}

static struct cell estimate_cell(double amount)
{
	return isnan(amount) ? share_cell(NAN)
			     : (struct cell){ copy_string(figure_amount(amount).text), STYLE_PLAIN,
					      amount };
}

// Source lines are looked up only for the rows that are drawn.
static struct cell site_cell(const void *data, int field)
{
	const struct branch_row *row = data;

	switch (field) {
	case FIELD_SHARE:
		return share_cell(row->site->cost);
	case FIELD_RAN:
		return estimate_cell(row->site->executions);
	case FIELD_MISSES:
		return estimate_cell(row->site->misses);
	case FIELD_MISSED:
		return rate_cell(row->site);
	case FIELD_KIND:
		return text_cell(branch_kind_name(row->site->kind), STYLE_PLAIN);
	case FIELD_NAME:
		return text_cell(row->site->symbol, STYLE_STRONG);
	default:
		return (struct cell){ branches_place(row->symbols, row->site->location),
				      STYLE_ACCENT, NAN };
	}
}

struct target_row {
	const struct branch_site *site;
	const struct branch_target *target;
	struct source_text *text;
};

static char *target_label(const struct target_row *row)
{
	char *name = branches_target_name(row->text->symbols, row->target);
	char *source = branches_target_text(row->text, row->site, row->target);
	char *label = format_string("%s%s%s", name, source ? "  " : "", source ?: "");

	free(source);
	free(name);
	return label;
}

static struct cell target_cell(const void *data, int field)
{
	const struct target_row *row = data;

	switch (field) {
	case FIELD_SHARE:
		return share_cell(row->target->share);
	case FIELD_SEEN:
		return count_cell(row->target->taken);
	case FIELD_MISSED:
		return share_cell(row->target->miss_rate);
	default:
		return (struct cell){ target_label(row), STYLE_STRONG, NAN };
	}
}

static const struct column site_columns[] = {
	{ "COST", 6, .rank = 3, .which = FIELD_SHARE, .cell = site_cell },
	{ "RAN", 6, .rank = 2, .which = FIELD_RAN, .cell = site_cell },
	{ "MISSES", 6, .rank = 4, .which = FIELD_MISSES, .cell = site_cell },
	{ "MISSED", 12, .which = FIELD_MISSED, .cell = site_cell },
	{ "KIND", 13, .rank = 1, .left = true, .which = FIELD_KIND, .cell = site_cell },
	{ "FUNCTION", 14, 200, .left = true, .which = FIELD_NAME, .cell = site_cell },
	{ "SOURCE", 14, 32, .left = true, .which = FIELD_SOURCE, .cell = site_cell },
	{ 0 },
};

static const struct column target_columns[] = {
	{ "SHARE", 6, .which = FIELD_SHARE, .cell = target_cell },
	{ "SEEN", 9, .rank = 1, .which = FIELD_SEEN, .cell = target_cell },
	{ "MISSED", 12, .which = FIELD_MISSED, .cell = target_cell },
	{ "TARGET", 20, 200, .left = true, .which = FIELD_NAME, .cell = target_cell },
	{ 0 },
};

static void build(struct tui *tui, struct pane *pane)
{
	const struct view *view = tui->view;
	struct branch_table *table = &tui->branches;

	branch_table_free(table);
	*table = (struct branch_table){ 0 };
	if (!view->no_branches)
		live_branches(view->live,
			      tui->indirect_only ? BRANCH_KINDS_INDIRECT : BRANCH_KINDS_GUESSED,
			      table);
	tui->sites.count = 0;
	for (size_t i = 0; i < MIN(table->sites.count, MAX_SITES); i++)
		vec_push(&tui->sites,
			 (struct branch_row){ live_symbols(view->live), &table->sites.at[i] });
	pane_begin(pane, site_columns);
	vec_for_each(row, &tui->sites)
		pane_add(pane, (struct pane_row){ row, row->site->location });
	pane->empty = view->no_branches ? view->no_branches : "No such branch has been seen yet.";
}

static void draw_targets(struct tui *tui, const struct branch_row *selected, struct area *area)
{
	const struct branch_site *site = selected->site;
	struct source_text text = { selected->symbols };
	struct target_row rows[MAX_TARGETS];
	char *place = branches_place(selected->symbols, site->location);
	char *title = format_string("Targets of %s", place);

	paint_heading(area_line(area), title, site->symbol);
	if (site->advice)
		area_wrap(area, 2, STYLE_PLAIN, site->advice);
	pane_begin(&tui->detail, target_columns);
	for (size_t i = 0; i < MIN(site->targets.count, MAX_TARGETS); i++) {
		rows[i] = (struct target_row){ site, &site->targets.at[i], &text };
		pane_add(&tui->detail, (struct pane_row){ &rows[i] });
	}
	pane_end(&tui->detail);
	pane_draw(&tui->detail, area, false);
	tui->detail.rows.count = 0;
	source_text_free(&text);
	free(title);
	free(place);
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	const struct branch_table *branches = &tui->branches;
	struct area table;
	char *explained = branches_explained(branches, SIZE_MAX);
	char remark[64];

	snprintf(remark, sizeof(remark), "%s branch records", text_count(branches->records).text);
	paint_heading(area_line(area),
		      tui->indirect_only ? "Indirect calls and jumps" : "All predicted branches",
		      tui->view->no_branches ? "unavailable" : remark);
	if (explained)
		area_wrap(area, 2, STYLE_FAINT, explained);
	free(explained);
	if (branches->withheld)
		area_wrap(area, 2, STYLE_WARNING, branches->withheld);
	vec_for_each(note, &branches->notes) {
		if (area_height(area) > area->canvas->height / 2)
			area_wrap(area, 2, STYLE_FAINT, *note);
	}
	table = area_take(area, area_height(area) / 2 + 1);
	pane_draw(pane, &table, true);
	if (pane_selection(pane))
		draw_targets(tui, pane_selection(pane), area);
}

const struct screen branches_screen = { "Branches", 'b', .purpose = SAMPLING_BRANCHES,
					.build = build, .draw = draw };
