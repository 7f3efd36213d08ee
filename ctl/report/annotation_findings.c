// SPDX-License-Identifier: GPL-2.0-only
// Prints each loop's verdict, with what was measured kept apart from what was inferred.
#include "report/annotation_findings.h"

#include <math.h>

#include "base/text.h"
#include "report/annotation_words.h"
#include "report/loop_words.h"

#define SHOWN_LINES 4
#define SHOWN_LOOPS 3
#define SHOWN_MISSES 5
#define SHOWN_LINKS 24

static struct figure figure_of(double number)
{
	struct figure figure;

	if (isnan(number))
		return (struct figure){ "unavailable" };
	snprintf(figure.text, sizeof(figure.text), "%.*f", number < 0.995 ? 2 : number < 99.5,
		 number);
	return figure;
}

static void print_figure(const struct page *page, const char *name, double number,
			 const char *remark)
{
	page_line(page, "    %-23s %7s%s%s", name, figure_of(number).text,
		  *remark && !isnan(number) ? "  " : "", isnan(number) ? "" : remark);
}

static void print_measured(const struct page *page, const struct code *code,
			   const struct annotated_loop *loop)
{
	char remark[64];

	if (isnan(loop->iterations))
		return;
	page_line(page, "  Measured, for each of about %s iterations:",
		  figure_amount(loop->iterations).text);
	print_figure(page, "cycles", loop->cycles, "");
	print_figure(page, "instructions", loop->instructions, "");
	snprintf(remark, sizeof(remark), "%s cycles of latency in all",
		 figure_of(loop->miss_cycles).text);
	print_figure(page, "loads that miss L1", loop->misses, loop->misses > 0 ? remark : "");
	print_figure(page, "mispredictions", loop->mispredicts,
		     code->sampled_mispredicts ? "" : "at least: only taken branches were seen");
	snprintf(remark, sizeof(remark), "with %s mispredictions",
		 figure_of(loop->callee_mispredicts).text);
	if (loop->callee_cycles > 0)
		print_figure(page, "cycles in what it calls", loop->callee_cycles, remark);
}

static void print_entry(const struct page *page, const struct annotated_loop *loop,
			const struct entry *entry)
{
	char remark[128] = "", *end = remark;

	if (entry->cause == CAUSE_MISPREDICTIONS)
		end += sprintf(end, "%.0f each, %s; ", fmin(loop->penalty, 1e9),
			       loop->penalty_measured ? "measured" : "estimated");
	if (entry->cause != CAUSE_CALLS)
		sprintf(end, "curing only this gains %s", words_gain(entry->alone.likely).text);
	print_figure(page, words_cause(entry->cause), entry->cycles, remark);
}

static void print_account(const struct page *page, const struct annotated_loop *loop)
{
	const struct account *account = &loop->account;

	if (!loop->judged)
		return;
	page_line(page, "  Where its %s cycles go, inferred, in the order to cure them:",
		  figure_of(account->cycles).text);
	for (size_t i = 0; i < account->count; i++)
		print_entry(page, loop, &account->entries[i]);
	print_figure(page, "the work itself", account->work, "");
	print_figure(page, "unexplained", account->unexplained, "");
}

static void print_chain(const struct page *page, const struct annotation *annotation,
			const struct chain *chain)
{
	static const char *const routes[] = { [ROUTE_REGISTER] = "",
					      [ROUTE_ADDRESS] = "  waits for its address",
					      [ROUTE_MEMORY] = "  reloads a store" };

	for (size_t i = 0; i < chain->links.count && i < SHOWN_LINKS; i++) {
		const struct link *link = &chain->links.at[i];
		char *place = words_place(annotation, link->instruction);
		char *text = words_instruction(annotation, link->instruction);

		page_line(page, "      %4.0f  %-16s %-*s%s%s", link->cycles, place,
			  link->route ? 30 : 0, text, routes[link->route],
			  link->measured ? " (measured)" : "");
		free(text);
		free(place);
	}
	if (chain->links.count > SHOWN_LINKS)
		page_line(page, "      and %zu more", chain->links.count - SHOWN_LINKS);
}

static void print_inferred(const struct page *page, const struct annotation *annotation,
			   const struct annotated_loop *loop)
{
	const struct chain *chain = &loop->chain;
	char *heading = format_string("The code's own bounds, in cycles an iteration, %s:",
				      loop->model.basis);
	char remark[64] = "";

	page_paragraph(page, 2, heading);
	free(heading);
	if (!isnan(loop->iterations)) {
		snprintf(remark, sizeof(remark), "set by %s", loop->model.busiest);
		print_figure(page, "at full throughput", loop->model.throughput_cycles, remark);
	}
	*remark = '\0';
	if (loop->account.chain_refuted)
		snprintf(remark, sizeof(remark), "dropped, as the loop runs faster");
	else if (chain->iterations > 1)
		snprintf(remark, sizeof(remark), "it comes round in %u iterations",
			 chain->iterations);
	else if (chain->siblings > 1)
		snprintf(remark, sizeof(remark), "one of %u side by side", chain->siblings);
	print_figure(page, "loop-carried chain", chain->cycles, remark);
	if (!loop->account.chain_refuted)
		print_chain(page, annotation, chain);
}

static void print_loop(const struct page *page, const struct annotation *annotation,
		       const struct annotated_loop *loop)
{
	char *title = words_loop_title(annotation, loop),
	     *verdict = words_verdict(annotation, loop);

	fputc('\n', page->out);
	page_line(page, "%s", title);
	page_paragraph(page, 2, verdict);
	print_measured(page, annotation->code, loop);
	print_account(page, loop);
	print_inferred(page, annotation, loop);
	free(verdict);
	free(title);
}

static void print_access(const struct page *page, const struct annotation *annotation,
			 uint32_t index, int indent)
{
	char *place = words_place(annotation, index), *words = words_access(annotation, index);
	double share = annotation->instructions[index].cost / annotation->time.weight;
	char *text = format_string("%s, %s: %s.", place, figure_percent(share).text, words);

	page_paragraph(page, indent, text);
	free(text);
	free(words);
	free(place);
}

static int costlier(const void *a, const void *b, void *annotation)
{
	const struct annotated_instruction *all = ((struct annotation *)annotation)->instructions;
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return THREE_WAY(all[y].cost, all[x].cost) ?: THREE_WAY(x, y);
}

static void print_misses(const struct page *page, const struct annotation *annotation)
{
	index_list worst = { 0 };

	vec_for_each(load, &annotation->loads) {
		if (load->misses)
			vec_push(&worst, load->instruction);
	}
	vec_for_each(store, &annotation->stores)
		vec_push(&worst, store->instruction);
	if (!worst.count)
		return;
	qsort_r(worst.at, worst.count, sizeof(*worst.at), costlier, (void *)annotation);
	fprintf(page->out, "\nLoads%s that miss, with their share of the function:\n",
		annotation->stores.count ? " and stores" : "");
	for (size_t i = 0; i < worst.count && i < SHOWN_MISSES; i++) {
		print_access(page, annotation, worst.at[i], 2);
		vec_for_each(load, &annotation->loads) {
			if (load->payer == worst.at[i])
				print_access(page, annotation, load->instruction, 4);
		}
	}
	vec_free(&worst);
}

static void print_lines(const struct page *page, const struct annotation *annotation,
			struct source_text *source)
{
	for (size_t i = 0; i < annotation->lines.count && i < SHOWN_LINES; i++) {
		const struct annotated_line *line = &annotation->lines.at[i];
		const char *text = source_text_line(
			source, annotation_location(annotation, line->instruction), line->line);
		char *place = source_line_text(line->line);

		page_line(page, "%6s  %s%s%.200s",
			  figure_percent(line->cost / annotation->time.weight).text, place,
			  text ? "  " : "", text ?: "");
		free(place);
	}
}

void annotation_print_findings(const struct page *page, const struct annotation *annotation,
			       struct source_text *source)
{
	print_lines(page, annotation, source);
	for (size_t i = 0; i < annotation->loops.count && i < SHOWN_LOOPS; i++)
		print_loop(page, annotation, &annotation->loops.at[i]);
	print_misses(page, annotation);
}
