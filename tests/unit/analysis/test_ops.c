// SPDX-License-Identifier: GPL-2.0-only
// Estimates are fitted to a counter only where it knows better.
#include "analysis/ops.h"
#include "unit.h"

// A well-sampled function with 2,000 divides, and a poorly sampled one with 1,000.
static struct ops_table checked(double counted, double coverage, double unread_share)
{
	struct ops_table table = { COUNTS_OPS, .unread_share = unread_share };
	const double divides[] = { 2000, 1000 }, errors[] = { 10, 100 };

	for (uint32_t i = 0; i < 2; i++) {
		struct ops_row row = { i };

		row.counts.operations[OPERATION_FP_DIV][WIDTH_SCALAR] = divides[i];
		row.counts.errors[OPERATION_FP_DIV] = errors[i];
		vec_push(&table.rows, row);
	}
	table.total.operations[OPERATION_FP_DIV][WIDTH_SCALAR] = 3000;
	table.total.errors[OPERATION_FP_DIV] = 100.5;
	table.total.instructions = 30000;
	ops_table_check(&table, (struct ops_check){ .operations = 1U << OPERATION_FP_DIV,
						    .counted = counted,
						    .coverage = coverage });
	return table;
}

static double divides_of(const struct ops_table *table, size_t row)
{
	return ops_sum(&table->rows.at[row].counts, OPERATION_FP_DIV);
}

static void the_least_certain_figure_takes_the_gap(void **state)
{
	struct ops_table table = checked(3101, 1, 0);

	assert_true(table.checks.at[0].fitted);
	assert_float_equal(table.checks.at[0].estimated, 3000, 0.1);
	assert_float_equal(divides_of(&table, 0), 2001, 0.1);
	assert_float_equal(divides_of(&table, 1), 1100, 0.1);
	assert_float_equal(ops_sum(&table.total, OPERATION_FP_DIV), 3101, 0.1);
	assert_float_equal(table.rows.at[1].counts.errors[OPERATION_FP_DIV], 10, 1);
	ops_table_free(&table);
}

static void turns_unread_code_or_a_wide_gap_leave_the_estimates(void **state)
{
	struct ops_table tables[] = { checked(3101, 0.5, 0), checked(3101, 1, 0.01),
				      checked(3300, 1, 0) };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		assert_false(tables[i].checks.at[0].fitted);
		assert_float_equal(divides_of(&tables[i], 1), 1000, 0.1);
		ops_table_free(&tables[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_least_certain_figure_takes_the_gap),
		cmocka_unit_test(turns_unread_code_or_a_wide_gap_leave_the_estimates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
