// SPDX-License-Identifier: GPL-2.0-only
// Intervals of totals, pools and ratios hold the truth at least as often as they claim to.
#include "analysis/rate.h"
#include "unit.h"

#define TRIALS 1000

// Each of so many events is sampled with a chance of one in `period`.
static struct total draw(uint64_t *seed, int events, int period)
{
	struct weights seen = { 0 };

	for (int i = 0; i < events; i++) {
		if (!random_below(seed, period))
			weights_add(&seen, period);
	}
	return total_of(seen, period);
}

static bool holds(struct total total, double truth)
{
	return total_low(total) <= truth && truth <= total_high(total);
}

static void totals_cover_from_no_samples_to_many(void **state)
{
	uint64_t seed = 1;

	for (int events = 10; events <= 2560; events *= 4) {
		int alone = 0, pooled = 0, added = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct total a = draw(&seed, events, 50), b = draw(&seed, events, 20);

			alone += holds(a, events);
			pooled += holds(total_pool(a, b), events);
			added += holds(total_add(a, b), 2 * events);
		}
		assert_true(fmin(alone, fmin(pooled, added)) >= 0.93 * TRIALS);
		assert_true(events < 2560 || fmax(alone, fmax(pooled, added)) <= 0.985 * TRIALS);
	}
}

static void the_denser_samples_weigh_more_in_a_pool(void **state)
{
	struct total one_heavy = total_from(900, 900), none_of_many = total_from(0, 100);

	assert_float_equal(total_pool(one_heavy, none_of_many).sum, 90, 1e-3);
	assert_float_equal(total_pool(one_heavy, (struct total){ 0 }).sum, 900, 1e-3);
}

static void ratios_cover(void **state)
{
	uint64_t seed = 2;

	for (int part = 5; part <= 1280; part *= 4) {
		int covered = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct rate rate = rate_of_ratio(total_spread(draw(&seed, part, 15)),
							 total_spread(draw(&seed, 1500, 40)), 37);

			assert_true(rate.low <= rate.value && rate.value <= rate.high &&
				    rate.high <= 1);
			covered += rate.low <= part / 1500.0 && part / 1500.0 <= rate.high;
		}
		assert_true(covered >= 0.93 * TRIALS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_cover_from_no_samples_to_many),
		cmocka_unit_test(the_denser_samples_weigh_more_in_a_pool),
		cmocka_unit_test(ratios_cover),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
