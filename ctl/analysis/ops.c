// SPDX-License-Identifier: GPL-2.0-only
// Multiplies block counts by decoded instructions, and compares the totals with counters.
#include "analysis/ops.h"

#include <math.h>

#define CONFIDENCE 1.96
#define TOLERANCE 0.05
// Estimates do not see so few operations at all.
#define NEGLIGIBLE_SHARE 1e-4
// Of a counted total, what may belong to no row if the rows are to be fitted to it.
#define MAX_STRAY_SHARE 0.01
// Code that was never sampled may hold this many samples' worth, with the same confidence.
#define UNSEEN_SAMPLES 3

double ops_sum(const struct ops_counts *counts, enum operation operation)
{
	double sum = 0;

	for (enum width width = 0; width < WIDTHS; width++)
		sum += counts->operations[operation][width];
	return sum;
}

// Blocks of one function are seen by the same samples, so their errors add up in full.
static void add_block(struct ops_counts *counts, const struct flow *flow, const struct block *block,
		      struct block_count count)
{
	double error = count.samples ? CONFIDENCE / sqrt((double)count.samples) : 0;

	counts->instructions += count.executions * (block->end - block->first);
	for (uint32_t i = block->first; i < block->end; i++) {
		struct arithmetic is = flow_at(flow, i)->arithmetic;

		if (is.operation == OPERATION_NONE)
			continue;
		counts->operations[is.operation][is.width] += count.executions * is.lanes;
		counts->errors[is.operation] += count.executions * is.lanes * error;
	}
}

static void count_function(struct ops_row *row, const struct code *code)
{
	struct block_count *counts;
	struct flow flow;

	row->problem = flow_open(&flow, code->symbols, row->function);
	if (row->problem)
		return;
	counts = code_count_blocks(code, row->function, &flow);
	for (size_t i = 0; i < flow.blocks.count; i++)
		add_block(&row->counts, &flow, &flow.blocks.at[i], counts[i]);
	free(counts);
	flow_free(&flow);
}

static void add_to_total(struct ops_counts *total, const struct ops_counts *counts)
{
	total->instructions += counts->instructions;
	for (enum operation i = 0; i < OPERATIONS; i++) {
		total->errors[i] = hypot(total->errors[i], counts->errors[i]);
		for (enum width width = 0; width < WIDTHS; width++)
			total->operations[i][width] += counts->operations[i][width];
	}
}

static double all_operations(const struct ops_row *row)
{
	double sum = 0;

	for (enum operation i = 0; i < OPERATIONS; i++)
		sum += ops_sum(&row->counts, i);
	return row->problem ? row->share - 2 : sum;
}

static int most_first(const void *a, const void *b)
{
	const struct ops_row *x = a, *y = b;
	double first = all_operations(x), second = all_operations(y);

	return THREE_WAY(second, first) ?: THREE_WAY(x->function, y->function);
}

void ops_table_build(struct ops_table *table, const struct code *code, const struct filter *filter)
{
	double activity = 0;

	*table = (struct ops_table){ code_basis(code) };
	for (uint32_t i = 0; table->basis && i < code->functions.count; i++) {
		struct ops_row row = { i, .share = code_activity(code, i) };

		if (row.share <= 0 || !code_admits(code, filter, i))
			continue;
		activity += row.share;
		vec_push(&table->rows, row);
	}
	vec_for_each(row, &table->rows) {
		row->share /= activity;
		count_function(row, code);
		add_to_total(&table->total, &row->counts);
		table->unread_share += row->problem ? row->share : 0;
	}
	vec_sort(&table->rows, most_first);
}

static double estimate(const struct ops_counts *total, uint32_t operations, double fma_weight)
{
	double sum = 0;

	for (enum operation i = 0; i < OPERATIONS; i++) {
		if (operations >> i & 1)
			sum += (ops_sum(total, i) - total->operations[i][WIDTH_X87]) *
			       (i == OPERATION_FP_FMA ? fma_weight : 1);
	}
	return sum;
}

// A figure takes the share of the gap that it has of the variance, so a well-sampled one stays put.
static void fit_figure(struct ops_counts *counts, enum operation operation, double gap,
		       double variance, double doubt)
{
	double *error = &counts->errors[operation], share = *error * *error / variance;
	double scale = share > 0 ? fmax(1 + gap * share / ops_sum(counts, operation), 0.1) : 1;

	for (enum width width = 0; width < WIDTHS; width++)
		counts->operations[operation][width] *= scale;
	*error = fmin(*error, hypot(*error * sqrt(fmax(1 - share, 0)), doubt * share));
}

// A counter that never paused knows the total better than samples of ops do. A gap that chance
// cannot explain has another cause, and is left for the user to see.
static bool fit_rows(struct ops_table *table, const struct ops_check *check)
{
	struct ops_counts *total = &table->total;
	double gap = check->counted - check->estimated, variance = 0, x87 = 0;
	double stray =
		estimate(total, check->perhaps, 0) + table->unread_share * total->instructions;
	double doubt;

	for (enum operation i = 0; i < OPERATIONS; i++) {
		if (check->operations >> i & 1) {
			variance += total->errors[i] * total->errors[i];
			x87 += total->operations[i][WIDTH_X87];
		}
	}
	if (table->basis != COUNTS_OPS || check->coverage < OPS_FULL_COVERAGE ||
	    stray + x87 > MAX_STRAY_SHARE * check->counted || fabs(gap) >= 2 * sqrt(variance))
		return false;
	doubt = stray + UNSEEN_SAMPLES * variance / (CONFIDENCE * CONFIDENCE * check->estimated);
	*total = (struct ops_counts){ 0 };
	vec_for_each(row, &table->rows) {
		for (enum operation i = 0; i < OPERATIONS; i++) {
			if (check->operations >> i & 1)
				fit_figure(&row->counts, i, gap, variance, doubt);
		}
		add_to_total(total, &row->counts);
	}
	vec_sort(&table->rows, most_first);
	return true;
}

void ops_table_check(struct ops_table *table, struct ops_check check)
{
	const struct ops_counts *total = &table->total;
	double slack = TOLERANCE * check.counted + NEGLIGIBLE_SHARE * total->instructions;

	check.estimated = estimate(total, check.operations, check.fma_weight);
	check.agrees = check.estimated <= check.counted + slack &&
		       check.estimated + estimate(total, check.perhaps, 0) >= check.counted - slack;
	check.fitted = fit_rows(table, &check);
	vec_push(&table->checks, check);
}

void ops_table_free(struct ops_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->checks);
}
