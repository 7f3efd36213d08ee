// SPDX-License-Identifier: GPL-2.0-only
// Counts and durations as people type them.
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/parse.h"
#include "unit.h"

static uint64_t count_of(const char *text)
{
	struct error error;
	uint64_t count = 0;

	if (parse_count(text, &count, &error))
		fail_msg("%s", error.text);
	return count;
}

static uint64_t duration_of(const char *text)
{
	struct error error;
	uint64_t ns = 0;

	if (parse_duration(text, NS_PER_MS, &ns, &error))
		fail_msg("%s", error.text);
	return ns;
}

static void every_spelling_of_a_count_agrees(void **state)
{
	static const char *const spellings[] = { "100000",  "100,000",	  "100_000",
						 "0x186A0", "1e5",	  "100k",
						 "0.1M",    " 100 K\r\n", "0100000" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		assert_int_equal(count_of(spellings[i]), 100000);
}

static void doubtful_counts_are_refused(void **state)
{
	static const char *const texts[] = { "",    " ",   "-1", "1.5",	  "1,5",  "1,50k", "k",
					     "inf", "nan", ".",	 "1e400", "1e19", "12x",   "1 2" };
	struct error error;
	uint64_t count;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(parse_count(texts[i], &count, &error), -1);
		assert_contains(error.text, "like 100000");
	}
}

static void durations_take_a_unit_or_the_default(void **state)
{
	struct error error;
	uint64_t ns;

	assert_int_equal(duration_of("250"), 250 * NS_PER_MS);
	assert_int_equal(duration_of(" 1.5 S "), 1500 * NS_PER_MS);
	assert_int_equal(duration_of("100us"), 100000);
	assert_int_equal(duration_of("2m"), 120 * NS_PER_SECOND);
	assert_int_equal(parse_duration("1,5s", NS_PER_MS, &ns, &error), -1);
	assert_contains(error.text, "like 250ms");
}

static void any_number_is_read_exactly(void **state)
{
	uint64_t seed = 2;

	for (int round = 0; round < 5000; round++) {
		uint64_t number = random_below(&seed, INT64_MAX) >> random_below(&seed, 63);
		char text[64];

		snprintf(text, sizeof(text), round % 2 ? "%" PRIu64 : "%#" PRIx64, number);
		assert_int_equal(count_of(text), number);
		number %= 1000000;
		snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64 "s", number / 1000,
			 number % 1000);
		assert_int_equal(duration_of(text), number * NS_PER_MS);
	}
}

static void any_text_gives_a_count_or_a_message(void **state)
{
	static const char alphabet[] = "0123456789,._ekx- ";
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		size_t length = random_below(&seed, round % 8 ? 8 : 100);
		struct error error = { "" };
		uint64_t count = UINT64_MAX;
		char text[100] = "";

		for (size_t i = 0; i < length; i++)
			text[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		if (parse_count(text, &count, &error))
			assert_contains(error.text, text);
		else
			assert_true(count <= INT64_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_a_count_agrees),
		cmocka_unit_test(doubtful_counts_are_refused),
		cmocka_unit_test(durations_take_a_unit_or_the_default),
		cmocka_unit_test(any_number_is_read_exactly),
		cmocka_unit_test(any_text_gives_a_count_or_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
