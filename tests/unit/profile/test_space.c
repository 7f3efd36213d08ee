// SPDX-License-Identifier: GPL-2.0-only
// Address spaces against a map of every address.
#include "profile/space.h"
#include "unit.h"

static void later_mappings_cover_earlier_ones_in_one_process_only(void **state)
{
	struct space *spaces[2] = { 0 };
	uint32_t model[2][100] = { 0 };
	uint64_t seed = 4;

	for (uint32_t step = 1; step < 3000; step++) {
		uint64_t which = random_below(&seed, 2), start = random_below(&seed, 80);
		struct mapping mapping = { start, start + 1 + random_below(&seed, 20), 0, step };

		if (step % 7 == 0) {
			space_release(spaces[which]);
			spaces[which] = space_share(spaces[!which]);
			memcpy(model[which], model[!which], sizeof(model[0]));
		}
		space_map(&spaces[which], &mapping, step);
		for (uint64_t address = start; address < mapping.end; address++)
			model[which][address] = step;
		for (int i = 0; i < 200; i++) {
			const struct mapping *found = space_find(spaces[i % 2], i / 2);

			assert_int_equal(found ? found->object : 0, model[i % 2][i / 2]);
		}
	}
	space_release(spaces[0]);
	space_release(spaces[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_mappings_cover_earlier_ones_in_one_process_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
