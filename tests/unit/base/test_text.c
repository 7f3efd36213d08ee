// SPDX-License-Identifier: GPL-2.0-only
// Untrusted names on a terminal and in JSON.
#include <locale.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/text.h"
#include "unit.h"

static void assert_fits(const char *text, int columns, const char *expected)
{
	char *fitted = text_fit(text, columns);

	assert_string_equal(fitted, expected);
	free(fitted);
}

static void controls_are_replaced_and_wide_letters_are_measured(void **state)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_fits("a\x1b[2J\n\x7f\xc2\x9b\xff\xe2\x80\x8fz", 80, "a?[2J?????z");
	assert_fits("日本語", 6, "日本語");
	assert_fits("日本語", 4, "日…");
	assert_fits("abc", 0, "");
	setlocale(LC_CTYPE, "C");
	assert_fits("größer", 7, "gr????~");
}

static void counts_have_separators(void **state)
{
	assert_string_equal(text_count(999).text, "999");
	assert_string_equal(text_count(1000).text, "1,000");
	assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(text_samples(1).text, "1 sample");
	assert_string_equal(text_samples(UINT64_MAX).text, "18,446,744,073,709,551,615 samples");
}

static void any_bytes_fit_and_make_valid_json(void **state)
{
	uint64_t seed = 2;

	setlocale(LC_CTYPE, "C.UTF-8");
	for (int round = 0; round < 5000; round++) {
		int columns = (int)random_below(&seed, 12);
		char text[12] = "", *fitted;
		json_t *value;

		for (size_t i = 0; i + 1 < sizeof(text); i++)
			text[i] = (char)(1 + random_below(&seed, 255));
		fitted = text_fit(text, columns);
		assert_true(text_width(fitted) <= columns);
		assert_null(strpbrk(fitted, "\x1b\r\n\b\a\t"));
		value = json_text(text);
		assert_true(json_string_length(value) >= strlen(text));
		json_decref(value);
		free(fitted);
	}
}

static void decimals_are_those_of_printf(void **state)
{
	static const double edges[] = { 0, 0.5, 1.5, 0.125, 0.0005, 9.995, 999.9996, -1.25, 1e19 };
	uint64_t seed = 3;

	for (size_t round = 0; round < 20000; round++) {
		double number = (double)random_below(&seed, UINT64_C(1) << (1 + round % 60)) /
				(double)(1 + random_below(&seed, 2000));
		int decimals = (int)(round % 4);
		char expected[64];

		if (round / 4 < ARRAY_SIZE(edges))
			number = edges[round / 4];
		snprintf(expected, sizeof(expected), "%.*f", decimals, number);
		assert_string_equal(text_decimal(number, decimals).text, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_are_replaced_and_wide_letters_are_measured),
		cmocka_unit_test(counts_have_separators),
		cmocka_unit_test(decimals_are_those_of_printf),
		cmocka_unit_test(any_bytes_fit_and_make_valid_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
