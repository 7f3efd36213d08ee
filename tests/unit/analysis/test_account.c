// SPDX-License-Identifier: GPL-2.0-only
// The split of a loop's cycles, and the gains that it promises.
#include <math.h>

#include "analysis/account.h"
#include "unit.h"

#define assert_near(a, b) assert_true(fabs((a) - (b)) < 0.01)

static struct account settle(struct demands demands)
{
	struct account account;

	demands.quick_mispredicts = demands.quick_mispredicts ?: demands.mispredicts;
	demands.relieved_work = demands.unrolled_work = demands.work;
	account_settle(&account, &demands);
	return account;
}

static void a_gain_stops_at_the_next_limit(void **state)
{
	struct account account =
		settle((struct demands){ 18, .work = 3, .chain = 9, .mispredicts = 15 });

	assert_int_equal(account.limit, CAUSE_MISPREDICTIONS);
	assert_near(account.entries[0].alone.likely, 2);
	assert_int_equal(account.entries[1].cause, CAUSE_CHAIN);
	assert_near(account.entries[1].alone.likely, 1);
	assert_near(account.entries[1].together.likely, 6);
}

static void a_chain_that_the_branch_waits_for_adds_to_its_penalty(void **state)
{
	struct account account = settle((struct demands){
		18, .work = 3, .chain = 9, .mispredicts = 9, .chain_feeds_branches = true });

	assert_near(account.unexplained, 0);
	assert_near(account_entry(&account, CAUSE_CHAIN)->alone.likely, 1.5);
}

static void loads_get_no_more_than_their_latency_explains(void **state)
{
	struct account account = settle((struct demands){ 30, .work = 3, .loads = { 1, 4 } });

	assert_int_equal(account.limit, CAUSE_UNCLEAR);
	assert_near(account_cycles(&account, CAUSE_MISSES), 4);
	assert_near(account.unexplained, 23);
}

static void a_refuted_chain_is_dropped(void **state)
{
	struct account account = settle((struct demands){ 4.3, .work = 4.2, .chain = 10 });

	assert_true(account.chain_refuted);
	assert_int_equal(account.limit, CAUSE_THROUGHPUT);
	assert_int_equal(account.count, 0);
	assert_false(
		settle((struct demands){ 7, .noise = 0.2, .work = 2, .chain = 10 }).chain_refuted);
}

static void breaking_a_chain_gains_only_up_to_the_bandwidth(void **state)
{
	struct account account =
		settle((struct demands){ 4, .work = 0.5, .chain = 4, .streams = { 2, 8 } });

	assert_int_equal(account.limit, CAUSE_CHAIN);
	assert_near(account.entries[0].alone.likely, 2);
	assert_int_equal(account.entries[1].cause, CAUSE_BANDWIDTH);
}

static void two_equal_limits_are_both_named(void **state)
{
	struct account account =
		settle((struct demands){ 12, .work = 2, .chain = 12, .mispredicts = 10 });

	assert_int_equal(account.count, 2);
	assert_near(account.entries[0].alone.likely, 1);
	assert_near(account.entries[1].together.likely, 6);
	assert_int_equal(account.limit, account.entries[0].cause);
}

static uint64_t seed = 1;

// Often none at all.
static double some(double most)
{
	return random_below(&seed, 3) ? most * (double)random_below(&seed, 10000) / 10000 : 0;
}

static struct wait some_wait(void)
{
	double most = some(60), likely = some(most);

	return (struct wait){ likely, most, some(likely) };
}

static void assert_sound(struct gain gain)
{
	assert_true(1 <= gain.low && gain.low <= gain.likely + 1e-9 &&
		    gain.likely <= gain.high + 1e-9 && isfinite(gain.high));
}

static void every_account_adds_up(void **state)
{
	for (int i = 0; i < 20000; i++) {
		struct demands demands = { 0.5 + some(100),
					   some(0.3),
					   0.25 + some(20),
					   .chain = some(30),
					   .chase = some(100),
					   .mispredicts = some(40),
					   .penalty_measured = random_below(&seed, 2),
					   .chain_feeds_branches = random_below(&seed, 2),
					   .loads = some_wait(),
					   .stores = some_wait(),
					   .streams = some_wait(),
					   .callee_loops = some(20) };
		struct account account;
		double sum;

		demands.cycles += demands.callee_loops;
		demands.quick_mispredicts = some(demands.mispredicts);
		demands.relieved_work = 0.25 + some(demands.work - 0.25);
		demands.unrolled_work = 0.25 + some(demands.work - 0.25);
		account_settle(&account, &demands);
		sum = account.work + account.unexplained;
		for (size_t j = 0; j < account.count; j++) {
			assert_true(account.entries[j].cycles > -1e-9);
			assert_sound(account.entries[j].alone);
			assert_sound(account.entries[j].together);
			sum += account.entries[j].cycles;
		}
		assert_sound(account.relief);
		assert_near(sum, demands.cycles);
		assert_true(account.limit >= CAUSES || account.limit == account.entries[0].cause);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gain_stops_at_the_next_limit),
		cmocka_unit_test(a_chain_that_the_branch_waits_for_adds_to_its_penalty),
		cmocka_unit_test(loads_get_no_more_than_their_latency_explains),
		cmocka_unit_test(a_refuted_chain_is_dropped),
		cmocka_unit_test(breaking_a_chain_gains_only_up_to_the_bandwidth),
		cmocka_unit_test(two_equal_limits_are_both_named),
		cmocka_unit_test(every_account_adds_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
