// SPDX-License-Identifier: GPL-2.0-only
// Lays out branch sites and their targets.
#include "report/branches.h"

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>

#include "base/text.h"
#include "report/page.h"
#include "symbols/symbols.h"

#define SHOWN_TARGETS 6
#define MAX_TARGET_COLUMNS 60

char *branches_place(struct symbols *symbols, uint32_t location)
{
	return symbols_place(symbols, location);
}

char *branches_target_name(struct symbols *symbols, const struct branch_target *target)
{
	char *line, *name;

	if (!strcmp(target->symbol, UNKNOWN_FUNCTION))
		return symbols_place(symbols, target->location);
	if (!target->offset)
		return copy_string(target->symbol);
	line = source_line_text(symbols_line(symbols, target->location));
	name = line ? format_string("%s+%#" PRIx64 " (%s)", target->symbol, target->offset, line)
		    : format_string("%s+%#" PRIx64, target->symbol, target->offset);
	free(line);
	return name;
}

static char *rate_text(const struct branch_site *site)
{
	double margin =
		100 * fmax(site->miss_high - site->miss_rate, site->miss_rate - site->miss_low);

	if (isnan(site->miss_rate))
		return copy_string("miss rate unavailable");
	if (site->thin)
		return format_string("missed %.0f-%.0f%% (thin evidence)",
				     floor(100 * site->miss_low), ceil(100 * site->miss_high));
	return format_string("missed %s %s%.*f", figure_percent(site->miss_rate).text,
			     strcmp(nl_langinfo(CODESET), "UTF-8") ? "+-" : "±", margin < 0.95,
			     fmax(margin, 0.1));
}

static void print_heading(const struct page *page, struct symbols *symbols,
			  const struct branch_site *site)
{
	char *place = symbols_place(symbols, site->location), *rate = rate_text(site);
	char *figures = format_string("%s   %s seen   %s", branch_kind_name(site->kind),
				      text_count(site->taken).text, rate);
	int room = page->columns - text_width(place) - text_width(figures) - 4;

	// The figures matter more than the end of a long name.
	if (!page->columns || room >= text_width(site->symbol) || room >= 16) {
		char *symbol =
			page->columns ? text_fit(site->symbol, room) : text_safe(site->symbol);

		page_line(page, "%s  %s  %s", place, symbol, figures);
		free(symbol);
	} else {
		page_line(page, "%s  %s", place, site->symbol);
		page_line(page, "  %s", figures);
	}
	free(figures);
	free(rate);
	free(place);
}

static void print_target(const struct page *page, const char *name, int width,
			 const struct branch_target *target)
{
	char *shown = page->columns ? text_fit(name, width) : text_safe(name);
	int padding = width > text_width(shown) ? width - text_width(shown) : 0;

	if (isnan(target->share))
		page_line(page, "    %s%*s  %s seen", shown, padding, "",
			  text_count(target->taken).text);
	else if (isnan(target->miss_rate))
		page_line(page, "    %s%*s %4s", shown, padding, "",
			  figure_percent(target->share).text);
	else if (target->taken < 30)
		page_line(page, "    %s%*s %4s  missed %" PRIu64 " of %" PRIu64, shown, padding, "",
			  figure_percent(target->share).text, target->mispredicted, target->taken);
	else
		page_line(page, "    %s%*s %4s  missed %s", shown, padding, "",
			  figure_percent(target->share).text,
			  figure_percent(target->miss_rate).text);
	free(shown);
}

static void print_targets(const struct page *page, struct symbols *symbols,
			  const struct branch_site *site)
{
	size_t count = site->targets.count < SHOWN_TARGETS ? site->targets.count : SHOWN_TARGETS;
	int widest = page->columns ? page->columns - 28 : MAX_TARGET_COLUMNS, width = 0;
	char *names[SHOWN_TARGETS];

	for (size_t i = 0; i < count; i++) {
		names[i] = branches_target_name(symbols, &site->targets.at[i]);
		if (text_width(names[i]) > width)
			width = text_width(names[i]);
	}
	for (size_t i = 0; i < count; i++) {
		print_target(page, names[i], width < widest ? width : widest, &site->targets.at[i]);
		free(names[i]);
	}
	if (count < site->targets.count)
		page_line(page, "    and %zu more", site->targets.count - count);
}

static void print_inlining(const struct page *page, struct symbols *symbols, uint32_t location)
{
	struct source_frame frames[MAX_FRAMES];
	size_t count = symbols_frames(symbols, location, frames);

	for (size_t i = 0; i + 1 < count; i++) {
		char *line = source_line_text(frames[i + 1].line);

		page_line(page, "    inlined at %s: %s", line ? line : "an unknown line",
			  frames[i].function);
		free(line);
	}
}

static void print_cost(const struct page *page, const struct branch_site *site)
{
	char amount[48] = "", pattern[64] = "";
	char *text;

	if (site->thin || !(site->cost >= 0.005))
		return;
	if (!isnan(site->cycles_lost))
		snprintf(amount, sizeof(amount), ", about %s",
			 figure_amount(site->cycles_lost).text);
	if (!isnan(site->predictability))
		snprintf(pattern, sizeof(pattern), " Preceding branches predict %s of targets.",
			 figure_percent(site->predictability).text);
	text = format_string("%s of lost cycles%s (%.0f a miss, %s).%s%s",
			     figure_percent(site->cost).text, amount, site->penalty,
			     site->penalty_measured ? "measured" : "assumed",
			     site->retpoline ? " Through a retpoline." : "", pattern);
	page_paragraph(page, 4, text);
	free(text);
	if (site->advice)
		page_paragraph(page, 4, site->advice);
}

static void print_site(const struct page *page, struct symbols *symbols,
		       const struct branch_site *site)
{
	print_heading(page, symbols, site);
	if (site->targets.count > 1 || BRANCH_KINDS_INDIRECT >> site->kind & 1)
		print_targets(page, symbols, site);
	print_inlining(page, symbols, site->location);
	print_cost(page, site);
}

static void print_notes(const struct page *page, const struct branch_table *table)
{
	if (table->withheld || table->notes.count)
		fputc('\n', page->out);
	if (table->withheld) {
		char *text = format_string("Miss rates are unavailable: %s.", table->withheld);

		page_paragraph(page, 0, text);
		free(text);
	}
	vec_for_each(note, &table->notes)
		page_paragraph(page, 0, *note);
}

void branches_print(FILE *out, const struct branch_table *table, struct symbols *symbols,
		    size_t limit, int columns)
{
	struct page page = { out, columns };

	for (size_t i = 0; i < table->sites.count && i < limit; i++)
		print_site(&page, symbols, &table->sites.at[i]);
	print_notes(&page, table);
}

static size_t print_section(const struct page *page, const struct branch_table *table,
			    struct symbols *symbols, size_t limit, bool indirect)
{
	size_t count = 0;

	vec_for_each(site, &table->sites) {
		if ((BRANCH_KINDS_INDIRECT >> site->kind & 1) != indirect || count++ >= limit)
			continue;
		if (count == 1)
			fprintf(page->out, "\n%s, worst first:\n\n",
				indirect ? "Indirect calls and jumps" : "Other branches");
		print_site(page, symbols, site);
	}
	if (count > limit)
		page_line(page, "and %s more; --limit shows them", text_count(count - limit).text);
	return count;
}

void branches_print_report(const struct page *page, const struct branch_table *table,
			   struct symbols *symbols, size_t limit)
{
	size_t sites;

	fprintf(page->out, "%s branch records from %s.\n", text_count(table->records).text,
		text_samples(table->samples).text);
	sites = print_section(page, table, symbols, limit, true);
	sites += print_section(page, table, symbols, limit, false);
	if (!table->records)
		fputs("Run for longer, or sample more often with -c.\n", page->out);
	else if (!sites)
		fputs("None is of a kind, or in an object, that was asked for.\n", page->out);
	print_notes(page, table);
}
