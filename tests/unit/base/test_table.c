// SPDX-License-Identifier: GPL-2.0-only
// Hash tables and pools against plain arrays.
#include <stdio.h>

#include "base/pool.h"
#include "unit.h"

static void a_table_agrees_with_an_array_through_any_changes(void **state)
{
	uint32_t model[64][8];
	struct table table = { 0 };
	uint64_t seed = 1;

	memset(model, 0xff, sizeof(model));
	for (uint32_t step = 0; step < 50000; step++) {
		uint64_t key = random_below(&seed, 64), tag = random_below(&seed, 8);

		assert_int_equal(table_find(&table, key << 40, tag), model[key][tag]);
		model[key][tag] = random_below(&seed, 2) ? step : TABLE_NONE;
		if (model[key][tag] == TABLE_NONE)
			table_remove(&table, key << 40, tag);
		else
			table_set(&table, key << 40, tag, step);
	}
	assert_true(table.room <= 1024);
	table_free(&table);
}

static void a_pool_numbers_each_string_once_and_never_moves_it(void **state)
{
	static char large[200000];
	struct pool pool = { 0 };
	const char *empty = pool_string(&pool, "");
	char text[16];

	for (int i = 0; i < 40000; i++) {
		int length = snprintf(text, sizeof(text), "%d", i % 20000);

		assert_int_equal(pool_add(&pool, text, length), 1 + i % 20000);
		assert_string_equal(pool_bytes(&pool, 1 + i % 20000), text);
	}
	assert_int_equal(pool_size(&pool, pool_add(&pool, large, sizeof(large))), sizeof(large));
	assert_ptr_equal(pool_string(&pool, ""), empty);
	pool_free(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_agrees_with_an_array_through_any_changes),
		cmocka_unit_test(a_pool_numbers_each_string_once_and_never_moves_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
