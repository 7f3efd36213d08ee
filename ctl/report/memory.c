// SPDX-License-Identifier: GPL-2.0-only
// Lays out contended lines, each with who touched which bytes, and then the worst loads.
#include "report/memory.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/load.h"
#include "symbols/source_text.h"

#define SHOWN_PARTIES 12
#define SHOWN_WAITERS 3

static void print_party(const struct page *page, struct symbols *symbols,
			const struct line_party *party, int name_columns)
{
	const struct line_access *access = party->busiest;
	char *place = source_own_place(symbols, access->actor->location);
	char *name = text_fit(access->name ?: "", name_columns);

	page_line(page, "  %6u  %s%*s  %7d  %-6s  %7s  %s  %s",
		  (unsigned int)(access->touch->address % CACHE_LINE), name,
		  name_columns - text_width(name), "", access->actor->tid,
		  party->locked	  ? "atomic"
		  : party->writes ? "writes"
				  : "reads",
		  text_count(party->samples).text, place,
		  symbols_name_at(symbols, access->actor->location));
	free(name);
	free(place);
}

void memory_print_parties(const struct page *page, struct symbols *symbols,
			  const struct memory_line *line)
{
	size_t count = MIN(line->parties.count, SHOWN_PARTIES);
	int columns = (int)strlen("Data");

	for (size_t i = 0; i < count; i++)
		columns =
			MAX(columns, MIN(text_width(line->parties.at[i].busiest->name ?: ""), 40));
	page_line(page, "  Offset  %-*s   Thread  Access  Samples  Code", columns, "Data");
	for (size_t i = 0; i < count; i++)
		print_party(page, symbols, &line->parties.at[i], columns);
	if (count < line->parties.count)
		page_line(page, "  and %zu more; mem --json has them all",
			  line->parties.count - count);
}

char *memory_line_title(const struct memory_line *line)
{
	static const char *const verdicts[] = { [SHARING_TRUE] = "True sharing",
						[SHARING_FALSE] = "False sharing",
						[SHARING_BOTH] = "Both true and false sharing" };
	char owner[32] = "the kernel";

	if (line->pid)
		snprintf(owner, sizeof(owner), "process %d", line->pid);
	return format_string("%s of line %#" PRIx64 " in %s", verdicts[line->sharing],
			     line->address, owner);
}

char *memory_line_evidence(const struct memory_line *line)
{
	char share[64] = "";

	if (line->share > 0)
		snprintf(share, sizeof(share), ", %s of all waiting for loads",
			 figure_percent(line->share).text);
	return format_string(
		"%zu threads, from %s to %s%s. %s of %s samples %s.", line->threads,
		figure_duration((double)line->first_time).text,
		figure_duration((double)line->last_time).text, share,
		text_count(line->inferred ? line->misses : line->contended).text,
		text_count(line->samples).text,
		line->inferred
			? "missed L1; none says that another core held the line, so this is inferred"
			: "took the line from another core");
}

static void print_line(const struct page *page, struct symbols *symbols,
		       const struct memory_line *line)
{
	char *title = memory_line_title(line), *evidence = memory_line_evidence(line);
	char *cure = memory_cure(line);

	page_line(page, "%s", title);
	page_paragraph(page, 2, evidence);
	memory_print_parties(page, symbols, line);
	page_paragraph(page, 2, cure);
	fputc('\n', page->out);
	free(title);
	free(evidence);
	free(cure);
}

char *memory_load_text(const struct memory_load *load, struct symbols *symbols)
{
	size_t count = load->waiters.count, size;
	char *words = load_text(&load->summary), *text;
	FILE *out = open_memstream(&text, &size);

	fputs(words, out);
	for (size_t i = 0; i < MIN(count, SHOWN_WAITERS); i++) {
		const struct memory_load *waiter = &load->waiters.at[i];
		char *place = source_own_place(symbols, waiter->location);

		fprintf(out, "%s%s at %s", i ? ", " : "; the same miss holds up ",
			waiter->field ?: "the load", place);
		free(place);
	}
	if (count > SHOWN_WAITERS)
		fprintf(out, " and %zu more", count - SHOWN_WAITERS);
	fclose(out);
	free(words);
	return text;
}

static void print_load(const struct page *page, struct symbols *symbols,
		       const struct memory_load *load)
{
	char *place = source_own_place(symbols, load->location);
	char *words = memory_load_text(load, symbols);
	char *text = format_string("%s%s%s", load->field ?: "", load->field ? ": " : "", words);

	page_line(page, "%7s  %7s  %s  %s",
		  isnan(load->share) ? "-" : figure_percent(load->share).text,
		  text_count(load->samples).text, place, symbols_name_at(symbols, load->location));
	page_paragraph(page, 20, text);
	free(text);
	free(words);
	free(place);
}

static void print_loads(const struct page *page, const struct memory_table *table, size_t limit)
{
	size_t count = 0;

	vec_for_each(load, &table->loads) {
		if (!memory_load_is_slow(load))
			continue;
		if (!count)
			page_line(page, "Waiting  Samples  Worst loads");
		if (count++ < limit)
			print_load(page, table->memory->symbols, load);
	}
	if (count > limit)
		page_line(page, "and %s more; --limit shows them", text_count(count - limit).text);
	if (!count)
		page_line(page, "No sampled load was slow.");
}

void memory_print(const struct page *page, const struct memory_table *table, size_t limit)
{
	const struct memory *memory = table->memory;

	page_line(page, "%s of %sloads and %s of stores.", text_samples(memory->loads).text,
		  table->slow_only ? "slow " : "", text_count(memory->stores).text);
	fputc('\n', page->out);
	for (size_t i = 0; i < table->lines.count && i < limit; i++)
		print_line(page, memory->symbols, &table->lines.at[i]);
	if (table->lines.count > limit)
		page_line(page, "and %s more lines; --limit shows them",
			  text_count(table->lines.count - limit).text);
	if (!table->lines.count)
		page_line(page,
			  "No cache line was seen to be fought over by threads of one process.");
	if (!table->lines.count && memory->contended)
		page_line(page, "%s did take a line from another core.",
			  text_samples(memory->contended).text);
	if (!table->lines.count || table->lines.count > limit)
		fputc('\n', page->out);
	print_loads(page, table, limit);
	if (memory->dropped)
		page_line(
			page,
			"%s samples found no room among %s addresses; narrow the view with --time.",
			text_count(memory->dropped).text, text_count(MAX_TOUCHES).text);
}
