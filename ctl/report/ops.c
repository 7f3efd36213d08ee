// SPDX-License-Identifier: GPL-2.0-only
// Lays out arithmetic by function and width, and the counters' check of it.
#include "report/ops.h"

#include <math.h>

#include "base/text.h"

#define THIN_ERROR 0.25
#define CELL 7

static const char *const titles[OPERATIONS][2] = {
	{ "int", "add" }, { "int", "mul" }, { "int", "div" }, { "FP", "add" },
	{ "FP", "mul" },  { "FP", "FMA" },  { "FP", "div" },  { "FP", "sqrt" },
};

struct cells {
	char text[OPERATIONS * (CELL + sizeof(struct figure))];
};

// Three digits, since the estimates are good to a few percent.
static struct figure figure_precise(double amount)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	struct figure figure;
	size_t i = 0;

	for (; amount >= 999.5 && i + 1 < ARRAY_SIZE(prefixes); i++)
		amount /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.*f%s",
		 i ? (amount < 99.95) + (amount < 9.995) : 0, amount, prefixes[i]);
	return figure;
}

// Square roots get a column only if there are any.
static enum operation columns_of(const struct ops_table *table)
{
	return ops_sum(&table->total, OPERATION_FP_SQRT) > 0 ? OPERATION_FP_OTHER
							     : OPERATION_FP_SQRT;
}

struct figure ops_figure(const struct ops_counts *counts, enum operation operation,
			 enum width width)
{
	double all = ops_sum(counts, operation);
	double part = width == WIDTHS ? all : counts->operations[operation][width];
	struct figure figure = { "-" };

	if (part > 0)
		snprintf(figure.text, sizeof(figure.text), "%c%.20s",
			 counts->errors[operation] > THIN_ERROR * all ? '?' : '~',
			 figure_precise(part).text);
	return figure;
}

static struct cells cells_of(const struct ops_counts *counts, enum width width,
			     enum operation columns)
{
	struct cells cells = { "" };
	char *end = cells.text;

	for (enum operation i = 0; i < columns; i++)
		end += sprintf(end, "%*s", CELL, ops_figure(counts, i, width).text);
	return cells;
}

bool ops_has_width(const struct ops_counts *counts, enum width width, enum operation columns)
{
	for (enum operation i = 0; i < columns; i++) {
		if (counts->operations[i][width] > 0)
			return true;
	}
	return false;
}

struct figure ops_margin(const struct ops_counts *counts)
{
	double error = 0, sum = 0;

	for (enum operation i = 0; i < OPERATIONS; i++) {
		error += counts->errors[i];
		sum += ops_sum(counts, i);
	}
	return sum > 0 ? figure_percent(error / sum) : (struct figure){ "" };
}

static void print_counts(const struct page *page, const struct ops_counts *counts, const char *name,
			 enum operation columns)
{
	bool scalar = true;

	page_line(page, "%s%*s  %s", cells_of(counts, WIDTHS, columns).text, CELL,
		  ops_margin(counts).text, name);
	for (enum width width = WIDTH_SCALAR + 1; width < WIDTHS; width++)
		scalar &= !ops_has_width(counts, width, columns);
	for (enum width width = 0; !scalar && width < WIDTHS; width++) {
		if (ops_has_width(counts, width, columns))
			page_line(page, "%s%*s    %s%s", cells_of(counts, width, columns).text,
				  CELL, "", width_key(width), width > WIDTH_X87 ? "-bit" : "");
	}
}

static const char *verdict_of(const struct ops_check *check)
{
	if (check->fitted)
		return "the rows above are fitted to the count";
	return check->agrees ? "agrees" : "DIFFERS";
}

static void print_checks(const struct page *page, const struct ops_table *table)
{
	if (!table->checks.count) {
		char *text = format_string("Counted totals are unavailable: %s.", table->unchecked);

		page_paragraph(page, 0, text);
		free(text);
		return;
	}
	page_line(page, "%-22s %8s %10s", "Floating-point counters", "counted", "estimated");
	vec_for_each(check, &table->checks) {
		char turns[64] = "";

		if (check->coverage < OPS_FULL_COVERAGE)
			snprintf(turns, sizeof(turns), " (scaled up from %s of the time)",
				 figure_percent(check->coverage).text);
		page_line(page, "  %-21s %8s %10s  %s%s", check->name,
			  figure_precise(check->counted).text,
			  figure_precise(check->estimated).text, verdict_of(check), turns);
	}
}

char *ops_legend(const struct ops_table *table)
{
	return format_string(
		"~ estimated from %s and the decoded code; ? estimated from few samples; - none seen. The margin is the most that sampling should be off by. A vector instruction counts once for each lane. Adds include subtractions, and integer adds include loop counters and addresses.",
		count_basis_name(table->basis));
}

char *ops_omission(const struct ops_table *table)
{
	if (table->unread_share < 0.005)
		return NULL;
	return format_string("The totals leave out %s of what ran, whose code is unavailable.",
			     figure_percent(table->unread_share).text);
}

static void print_legend(const struct page *page, const struct ops_table *table)
{
	char *legend = ops_legend(table), *omission = ops_omission(table);

	page_paragraph(page, 0, legend);
	page_paragraph(page, 0, omission ?: "");
	free(legend);
	free(omission);
}

void ops_print(const struct page *page, const struct ops_table *table, struct symbols *symbols,
	       size_t limit)
{
	enum operation columns = columns_of(table);

	for (int half = 0; half < 2; half++) {
		for (enum operation i = 0; i < columns; i++)
			fprintf(page->out, "%*s", CELL, titles[i][half]);
		fputs(half ? " Margin  Function\n" : "\n", page->out);
	}
	for (size_t i = 0; i < table->rows.count && i < limit; i++) {
		const struct ops_row *row = &table->rows.at[i];
		const char *name = symbols_name(symbols, row->function);

		if (!row->problem)
			print_counts(page, &row->counts, name, columns);
		else
			page_line(
				page, "%*s  %s in %s: %s", ((int)columns + 1) * CELL, "unavailable",
				name,
				symbols_image(symbols, symbols->functions.at[row->function].object)
					->object.name,
				row->problem);
	}
	if (table->rows.count > limit)
		page_line(page, "and %s more; --limit shows them",
			  text_count(table->rows.count - limit).text);
	if (table->unread_share < 1)
		page_line(page, "%s%*s  (total)", cells_of(&table->total, WIDTHS, columns).text,
			  CELL, ops_margin(&table->total).text);
	fputc('\n', page->out);
	print_checks(page, table);
	fputc('\n', page->out);
	print_legend(page, table);
}
