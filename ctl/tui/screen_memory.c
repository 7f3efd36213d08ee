// SPDX-License-Identifier: GPL-2.0-only
// The contended cache lines and the worst loads, with the verdict and the cure of the selected one.
#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/load.h"
#include "report/memory.h"
#include "symbols/source_text.h"
#include "tui/figures.h"
#include "tui/screen.h"

#define MAX_ROWS 50 // of each kind
#define DETAIL_LINES 11

enum field {
	FIELD_CAUSE,
	FIELD_DATA,
	FIELD_SOURCE,
	FIELD_FUNCTION,
	FIELD_TITLE,
	FIELD_ADVICE,
	FIELD_EVIDENCE,
	FIELD_PARTIES,
	TEXT_FIELDS,
	FIELD_SHARE = TEXT_FIELDS,
	FIELD_SAMPLES,
	FIELD_LATENCY,
};

// It owns its texts, as samples go on arriving between two drawings.
struct memory_row {
	uint64_t key, samples;
	double share, latency;
	bool contended;
	char *texts[TEXT_FIELDS];
};

struct memory_listing {
	VEC(struct memory_row) rows;
	char remark[128];
};

static struct cell cell(const void *data, int field)
{
	static const enum style styles[TEXT_FIELDS] = {
		[FIELD_DATA] = STYLE_STRONG, [FIELD_SOURCE] = STYLE_ACCENT
	};
	const struct memory_row *row = data;

	switch (field) {
	case FIELD_SHARE:
		return share_cell(row->share);
	case FIELD_SAMPLES:
		return count_cell(row->samples);
	case FIELD_LATENCY:
		if (isnan(row->latency))
			return text_cell(row->contended ? "" : "n/a", STYLE_FAINT);
		return (struct cell){ format_string("%.0f", row->latency), STYLE_PLAIN,
				      row->latency };
	default:
		return text_cell(row->texts[field] ?: "", field == FIELD_CAUSE && row->contended
								  ? STYLE_WARNING
								  : styles[field]);
	}
}

static const struct column columns[] = {
	{ "WAIT", 6, .which = FIELD_SHARE, .cell = cell },
	{ "SAMPLES", 7, .rank = 4, .which = FIELD_SAMPLES, .cell = cell },
	{ "CYCLES", 6, .rank = 1, .which = FIELD_LATENCY, .cell = cell },
	{ "CAUSE", 20, .left = true, .which = FIELD_CAUSE, .cell = cell },
	{ "DATA", 11, 48, .left = true, .which = FIELD_DATA, .cell = cell },
	{ "SOURCE", 14, 32, .rank = 2, .left = true, .which = FIELD_SOURCE, .cell = cell },
	{ "FUNCTION", 19, 200, .rank = 3, .left = true, .which = FIELD_FUNCTION, .cell = cell },
	{ 0 },
};

void memory_listing_free(struct memory_listing *listing)
{
	if (!listing)
		return;
	vec_for_each(row, &listing->rows) {
		for (int i = 0; i < TEXT_FIELDS; i++)
			free(row->texts[i]);
	}
	vec_free(&listing->rows);
	free(listing);
}

static void locate(struct memory_row *row, struct symbols *symbols, uint32_t location)
{
	row->texts[FIELD_SOURCE] = source_own_place(symbols, location);
	row->texts[FIELD_FUNCTION] = copy_string(symbols_name_at(symbols, location));
}

// Parties come by offset, so those that share a variable are neighbours.
static char *list_variables(const struct memory_line *line)
{
	const char *last = "";
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	vec_for_each(party, &line->parties) {
		const char *name = party->busiest->name;

		if (name && strcmp(name, last) != 0) {
			fprintf(out, "%s%s", *last ? ", " : "", name);
			last = name;
		}
	}
	fclose(out);
	return text;
}

static struct memory_row line_row(const struct memory_line *line, struct symbols *symbols)
{
	static const char *const causes[] = { [SHARING_TRUE] = "true sharing",
					      [SHARING_FALSE] = "false sharing",
					      [SHARING_BOTH] = "true+false sharing" };
	struct memory_row row = { hash_pair(line->address, line->pid), line->samples, line->share,
				  NAN, true };
	const struct line_party *busiest = line->parties.at;
	size_t size;
	struct page page = { open_memstream(&row.texts[FIELD_PARTIES], &size) };

	memory_print_parties(&page, symbols, line);
	fclose(page.out);
	vec_for_each(party, &line->parties) {
		if (party->samples > busiest->samples)
			busiest = party;
	}
	locate(&row, symbols, busiest->busiest->actor->location);
	row.texts[FIELD_CAUSE] =
		format_string("%s%s", line->inferred ? "~" : "", causes[line->sharing]);
	row.texts[FIELD_DATA] = list_variables(line);
	row.texts[FIELD_TITLE] = memory_line_title(line);
	row.texts[FIELD_ADVICE] = memory_cure(line);
	row.texts[FIELD_EVIDENCE] = memory_line_evidence(line);
	return row;
}

static struct memory_row load_row(const struct memory_load *load, struct symbols *symbols)
{
	const struct load_summary *summary = &load->summary;
	struct memory_row row = { load->location, load->samples, load->share,
				  summary->level == LEVEL_L1 ? summary->latency
							     : summary->miss_latency };

	locate(&row, symbols, load->location);
	row.texts[FIELD_CAUSE] = copy_string(level_name(summary->level));
	row.texts[FIELD_DATA] = copy_string(load->field ?: "");
	row.texts[FIELD_TITLE] = format_string("Load%s%s at %s", load->field ? " of " : "",
					       load->field ?: "", row.texts[FIELD_SOURCE]);
	row.texts[FIELD_ADVICE] = memory_load_text(load, symbols);
	row.texts[FIELD_EVIDENCE] = format_string("In %s", row.texts[FIELD_FUNCTION]);
	return row;
}

// The worst come first. A line explains its loads, so it precedes any of about its size.
static void add_rows(struct memory_listing *listing, const struct memory_table *table)
{
	size_t lines = MIN(table->lines.count, MAX_ROWS), line = 0;
	struct symbols *symbols = table->memory->symbols;

	for (size_t i = 0; i < MIN(table->loads.count, MAX_ROWS); i++) {
		const struct memory_load *load = &table->loads.at[i];

		while (line < lines && !(table->lines.at[line].share < load->share / 2))
			vec_push(&listing->rows, line_row(&table->lines.at[line++], symbols));
		if (memory_load_is_slow(load))
			vec_push(&listing->rows, load_row(load, symbols));
	}
	while (line < lines)
		vec_push(&listing->rows, line_row(&table->lines.at[line++], symbols));
}

static struct memory_listing *list_memory(const struct memory *memory, const char *span)
{
	struct memory_listing *listing = allocate(1, sizeof(*listing));
	struct memory_table table;

	memory_table_build(&table, memory, MAX_ROWS);
	add_rows(listing, &table);
	snprintf(listing->remark, sizeof(listing->remark), "%zu contended line%s; %s in %s%s",
		 table.lines.count, table.lines.count == 1 ? "" : "s",
		 text_samples(memory->loads + memory->stores).text, span,
		 memory->dropped ? "; too many addresses to keep" : "");
	memory_table_free(&table);
	return listing;
}

static void build(struct tui *tui, struct pane *pane)
{
	const struct live_tally *tally = tui_tally(tui);

	memory_listing_free(tui->memory);
	tui->memory = NULL;
	pane_begin(pane, columns);
	pane->empty = tui->view->no_tally;
	if (!tally)
		return;
	pane->empty = tally->memory->loads ? "No sampled load was slow."
					   : "No load has been sampled yet.";
	tui->memory = list_memory(tally->memory, tui_tally_span(tui).text);
	vec_for_each(row, &tui->memory->rows)
		pane_add(pane, (struct pane_row){ row, row->key });
}

static void draw_detail(const struct memory_row *row, struct area *area)
{
	const char *line = row->texts[FIELD_PARTIES];

	paint_heading(area_line(area), row->texts[FIELD_TITLE], "");
	area_wrap(area, area_height(area), STYLE_PLAIN, row->texts[FIELD_ADVICE]);
	area_wrap(area, 3, STYLE_FAINT, row->texts[FIELD_EVIDENCE]);
	for (enum style style = STYLE_STRONG; line && *line; style = STYLE_PLAIN) {
		int length = (int)strcspn(line, "\n");
		struct pen pen = area_line(area);

		pen_print(&pen, style, "%.*s", length, line);
		line += length + 1;
	}
}

static void draw(struct tui *tui, struct pane *pane, struct area *area)
{
	paint_heading(area_line(area), "Memory", tui->memory ? tui->memory->remark : "unavailable");
	pane_draw_above(pane, area,
			pane->rows.count ? MAX(DETAIL_LINES, area_height(area) / 2) : 0);
	if (pane_selection(pane))
		draw_detail(pane_selection(pane), area);
}

const struct screen memory_screen = { "Memory", 'm', SAMPLING_MEMORY, .build = build,
				      .draw = draw };
