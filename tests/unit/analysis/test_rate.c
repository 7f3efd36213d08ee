// SPDX-License-Identifier: GPL-2.0-only
// Confidence intervals hold the truth as often as they claim to.
#include <math.h>

#include "analysis/rate.h"
#include "unit.h"

#define TRIALS 1000

// With `lockstep`, a cluster's observations all have one outcome.
static double coverage(double truth, int clusters, int size, bool lockstep, int weights)
{
	uint64_t seed = 6;
	int covered = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct rate_tally tally = { 0 };
		struct rate rate;

		for (int cluster = 1; cluster <= clusters; cluster++) {
			double weight = 1 + (double)random_below(&seed, weights);
			bool hit = false;

			for (int i = 0; i < size; i++) {
				if (!i || !lockstep)
					hit = (double)random_below(&seed, 10000) < truth * 10000;
				rate_add(&tally, cluster, weight, hit);
			}
		}
		rate = rate_estimate(&tally);
		covered += rate.low <= truth && truth <= rate.high;
	}
	return (double)covered / TRIALS;
}

static void coverage_is_near_95_percent(void **state)
{
	assert_float_equal(coverage(0.5, 100, 8, false, 1), 0.95, 0.03);
	assert_float_equal(coverage(0.5, 100, 8, true, 1), 0.95, 0.03);
	assert_float_equal(coverage(0.02, 200, 8, false, 1), 0.95, 0.03);
	assert_float_equal(coverage(0.2, 100, 4, true, 50), 0.95, 0.03);
	assert_true(coverage(0.3, 4, 8, true, 1) > 0.9);
}

static void one_sample_is_thin_however_many_records_it_has(void **state)
{
	struct rate_tally tally = { 0 };

	assert_true(isnan(rate_estimate(&tally).value));
	for (int i = 0; i < 1000; i++)
		rate_add(&tally, 1, 1, i % 2);
	assert_float_equal(rate_estimate(&tally).value, 0.5, 1e-6);
	assert_true(rate_estimate(&tally).thin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(coverage_is_near_95_percent),
		cmocka_unit_test(one_sample_is_thin_however_many_records_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
