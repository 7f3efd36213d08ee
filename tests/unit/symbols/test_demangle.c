// SPDX-License-Identifier: GPL-2.0-only
// Demangling, and its limit.
#include <stdio.h>

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "unit.h"

static void assert_demangles(const char *symbol, const char *expected)
{
	char *name = demangle(symbol);

	assert_string_equal(name, expected);
	free(name);
}

static void versions_stay_and_other_names_are_copied(void **state)
{
	assert_demangles("_Znwm@@GLIBCXX_3.4", "operator new(unsigned long)@@GLIBCXX_3.4");
	assert_demangles("_Z3maxIiET_S0_S0_", "max<int>(int, int)");
	assert_demangles("_Zfoo", "_Zfoo");
	assert_demangles("i", "i");
	assert_demangles("_RNvC0a1f", "_RNvC0a1f"); // its empty part is printed as NULL
}

static void a_name_that_doubles_at_each_step_stays_mangled(void **state)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char symbol[512], *end = stpcpy(symbol, "_Z1f1AIiiE");

	for (const char *digit = digits; *digit; digit++)
		end += sprintf(end, "S_IS%c_S%c_E", *digit, *digit);
	assert_demangles(symbol, symbol);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(versions_stay_and_other_names_are_copied),
		cmocka_unit_test(a_name_that_doubles_at_each_step_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
