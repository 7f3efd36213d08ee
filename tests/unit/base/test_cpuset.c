// SPDX-License-Identifier: GPL-2.0-only
// CPU lists: parsing, formatting and walking.
#include "base/alloc.h"
#include "base/cpuset.h"
#include "unit.h"

static void assert_reads_as(const char *text, const char *expected)
{
	struct cpuset set;
	struct error error;
	char *formatted;

	assert_int_equal(cpuset_parse(&set, text, &error), 0);
	formatted = cpuset_format(&set);
	assert_string_equal(formatted, expected);
	free(formatted);
}

static void lists_as_people_type_them(void **state)
{
	assert_reads_as("0-3,8", "0-3,8");
	assert_reads_as(" 8, 0 - 3\r\n", "0-3,8");
	assert_reads_as("1 2 3,", "1-3");
	assert_reads_as("2-5,4-9,010", "2-10");
	assert_reads_as("63-64,8191", "63-64,8191");
}

static void bad_lists_name_the_cause_and_change_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "", "like 0-3,8" },	     { "-1", "like 0-3,8" },
		{ "1-", "like 0-3,8" },	     { "0-3x", "like 0-3,8" },
		{ "1-2-3", "like 0-3,8" },   { "3-1", "lower CPU" },
		{ "0-8192", "end at 8191" }, { "99999999999999999999999", "end at 8191" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cpuset set = { .words = { 1 << 7 } };
		struct error error;

		assert_int_equal(cpuset_parse(&set, cases[i][0], &error), -1);
		assert_contains(error.text, cases[i][1]);
		assert_true(cpuset_count(&set) == 1 && cpuset_has(&set, 7));
	}
}

static void any_set_survives_a_round_trip_and_walks_in_order(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		struct cpuset set = { 0 }, parsed;
		int previous = -1, seen = 0;
		struct error error;
		char *text;

		for (uint64_t runs = 1 + random_below(&seed, 30); runs; runs--) {
			int cpu = (int)random_below(&seed, round % 2 ? CPUSET_SIZE : 200);

			for (uint64_t n = 1 + random_below(&seed, 70); n && cpu < CPUSET_SIZE; n--)
				cpuset_add(&set, cpu++);
		}
		text = cpuset_format(&set);
		assert_int_equal(cpuset_parse(&parsed, text, &error), 0);
		assert_memory_equal(&parsed, &set, sizeof(set));
		free(text);
		cpuset_for_each(cpu, &set) {
			assert_true(cpu > previous && cpuset_has(&set, cpu));
			previous = cpu;
			seen++;
		}
		assert_int_equal(seen, cpuset_count(&set));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_as_people_type_them),
		cmocka_unit_test(bad_lists_name_the_cause_and_change_nothing),
		cmocka_unit_test(any_set_survives_a_round_trip_and_walks_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
