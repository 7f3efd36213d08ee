// SPDX-License-Identifier: GPL-2.0-only
// Lays out branch sites and their targets.
#include "report/branches.h"

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>

#include "base/text.h"
#include "report/page.h"
#include "symbols/case_text.h"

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

char *branches_target_text(struct source_text *text, const struct branch_site *site,
			   const struct branch_target *target)
{
	return site->kind == BRANCH_INDIRECT_JUMP && target->offset
		       ? case_text(text, target->location)
		       : NULL;
}

char *branches_explained(const struct branch_table *table, size_t shown)
{
	struct figure all = figure_percent(branch_table_explained(table, SIZE_MAX));

	if (isnan(branch_table_explained(table, shown)))
		return NULL;
	if (shown >= table->sites.count)
		return format_string(
			"%s mispredictions were counted. The table explains %s of them.",
			figure_amount(table->counted).text, all.text);
	return format_string(
		"%s mispredictions were counted. The table explains %s of them; its top %zu of %s sites, %s.",
		figure_amount(table->counted).text, all.text, shown,
		text_count(table->sites.count).text,
		figure_percent(branch_table_explained(table, shown)).text);
}

static char *rate_text(const struct branch_site *site)
{
	double margin =
		100 * fmax(site->miss_high - site->miss_rate, site->miss_rate - site->miss_low);

	if (isnan(site->miss_rate))
		return copy_string("miss rate unknown");
	if (site->thin)
		return format_string("missed %.0f-%.0f%% (thin evidence)",
				     floor(100 * site->miss_low), ceil(100 * site->miss_high));
	return format_string("missed %s %s%.*f", figure_percent(site->miss_rate).text,
			     strcmp(nl_langinfo(CODESET), "UTF-8") ? "+-" : "±", margin < 0.95,
			     fmax(margin, 0.1));
}

// Records see a conditional only when it is taken, so their number says little of it.
static char *amount_text(const struct branch_site *site)
{
	if (site->can_fall && !isnan(site->executions))
		return format_string("ran %s times", figure_amount(site->executions).text);
	if (!site->taken && site->misses > 0)
		return format_string("%s misses", figure_amount(site->misses).text);
	return format_string("%s seen%s", text_count(site->taken).text,
			     site->can_fall ? " taken" : "");
}

static void print_heading(const struct page *page, struct symbols *symbols,
			  const struct branch_site *site)
{
	char *place = symbols_place(symbols, site->location), *rate = rate_text(site);
	char *amount = amount_text(site);
	char *figures = format_string("%s   %s   %s", branch_kind_name(site->kind), amount, rate);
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
	free(amount);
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

static void print_targets(const struct page *page, struct source_text *text,
			  const struct branch_site *site)
{
	size_t count = site->targets.count < SHOWN_TARGETS ? site->targets.count : SHOWN_TARGETS;
	int widest = page->columns ? page->columns - 28 : MAX_TARGET_COLUMNS, width = 0;
	char *names[SHOWN_TARGETS];

	for (size_t i = 0; i < count; i++) {
		names[i] = branches_target_name(text->symbols, &site->targets.at[i]);
		if (text_width(names[i]) > width)
			width = text_width(names[i]);
	}
	for (size_t i = 0; i < count; i++) {
		char *source = branches_target_text(text, site, &site->targets.at[i]);

		print_target(page, names[i], width < widest ? width : widest, &site->targets.at[i]);
		if (source)
			page_line(page, "        %s", source);
		free(source);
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

static void print_ways(const struct page *page, const struct branch_site *site)
{
	char misses[64] = "", trips[48] = "";
	char *text;

	if (!site->can_fall || site->scant || isnan(site->fell_share) ||
	    (site->thin && !isnan(site->miss_rate) && !site->advice))
		return;
	if (site->misses > 0 && !isnan(site->fell_misses))
		snprintf(misses, sizeof(misses), "; %s of its misses fall through",
			 figure_percent(site->fell_misses / site->misses).text);
	if (!isnan(site->trips))
		snprintf(trips, sizeof(trips), " It leaves its loop once in %.1f trips.",
			 site->trips);
	text = format_string("Taken %s of the time%s.%s", figure_percent(1 - site->fell_share).text,
			     misses, trips);
	page_paragraph(page, 4, text);
	free(text);
}

static void print_cost(const struct page *page, const struct branch_site *site)
{
	struct figure cycles = figure_amount(site->cycles_lost);
	char amount[96], pattern[64] = "";
	char *text;

	if (site->scant || !(site->known_share >= 0.005))
		return;
	if (isnan(site->cycles_lost) && isnan(site->cost))
		snprintf(amount, sizeof(amount), "Lost cycles unknown");
	else if (isnan(site->cost))
		snprintf(amount, sizeof(amount), "About %s lost cycles", cycles.text);
	else if (isnan(site->cycles_lost))
		snprintf(amount, sizeof(amount), "%s of lost cycles",
			 figure_percent(site->cost).text);
	else
		snprintf(amount, sizeof(amount), "%s of lost cycles, about %s",
			 figure_percent(site->cost).text, cycles.text);
	if (!isnan(site->predictability))
		snprintf(pattern, sizeof(pattern), " Preceding branches predict %s of targets.",
			 figure_percent(site->predictability).text);
	text = format_string("%s (%.0f a miss, %s).%s%s", amount, site->penalty,
			     site->penalty_measured ? "measured" : "assumed",
			     site->retpoline ? " Through a retpoline." : "", pattern);
	page_paragraph(page, 4, text);
	free(text);
	if (site->advice)
		page_paragraph(page, 4, site->advice);
}

static void print_site(const struct page *page, struct source_text *text,
		       const struct branch_site *site)
{
	print_heading(page, text->symbols, site);
	if (site->targets.count > 1 || BRANCH_KINDS_INDIRECT >> site->kind & 1)
		print_targets(page, text, site);
	print_inlining(page, text->symbols, site->location);
	print_ways(page, site);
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

static void print_explained(const struct page *page, const struct branch_table *table, size_t shown)
{
	char *text = branches_explained(table, shown);

	if (text)
		page_paragraph(page, 0, text);
	free(text);
}

void branches_print(FILE *out, const struct branch_table *table, struct symbols *symbols,
		    size_t limit, int columns)
{
	struct source_text text = { symbols };
	struct page page = { out, columns };

	print_explained(&page, table, limit);
	for (size_t i = 0; i < table->sites.count && i < limit; i++)
		print_site(&page, &text, &table->sites.at[i]);
	print_notes(&page, table);
	source_text_free(&text);
}

static void print_list(const struct page *page, const char *title, struct source_text *text,
		       const struct branch_site *sites, size_t count, size_t limit)
{
	if (count)
		fprintf(page->out, "\n%s:\n\n", title);
	for (size_t i = 0; i < count && i < limit; i++)
		print_site(page, text, &sites[i]);
	if (count > limit)
		page_line(page, "and %s more; --limit shows them", text_count(count - limit).text);
}

void branches_print_report(const struct page *page, const struct branch_table *table,
			   struct symbols *symbols, size_t limit)
{
	const struct branch_site *sites = table->sites.at;
	size_t count = table->sites.count, ranked = 0;
	struct source_text text = { symbols };

	while (ranked < count && !isnan(sites[ranked].weight))
		ranked++;
	if (ranked && ranked < count && sites[ranked].scant)
		ranked = count;
	fprintf(page->out, "%s branch records from %s.\n", text_count(table->records).text,
		text_samples(table->samples).text);
	print_explained(page, table, limit);
	print_list(page, ranked == count ? "Worst first" : "Branches of known cost, worst first",
		   &text, sites, ranked, limit);
	if (ranked < count)
		print_list(page, "Branches of unknown cost, which may be worse, most taken first",
			   &text, sites + ranked, count - ranked, limit);
	if (!count && !table->records)
		fputs("Run for longer, or sample more often with -c.\n", page->out);
	else if (!count)
		fputs("None is of a kind, or in an object, that was asked for.\n", page->out);
	print_notes(page, table);
	source_text_free(&text);
}
