// SPDX-License-Identifier: GPL-2.0-only
// The names of compilers' clones.
#include <stdio.h>

#include "base/alloc.h"
#include "symbols/clone.h"
#include "symbols/demangle.h"
#include "unit.h"

static void assert_origin(const char *symbol, const char *origin, const char *tag)
{
	char *name = demangle(symbol), *found = clone_origin(name), *unit = clone_unit_tag(name);

	assert_string_equal(found, origin);
	assert_string_equal(unit ?: "", tag);
	free(unit);
	free(found);
	free(name);
}

static void other_names_stay_whole(void **state)
{
	static const char *const names[] = {
		"",	     ".cold",	      "cold",	 "main.part",	    "main.work.func1",
		"counter.1", "f._omp_fn.0",   "f.scold", "f.isra.0x",	    "operator[]",
		"f.cold]",   "[unnamed 0x1]", "f.llvm.", "f.part.0.unknown"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_origin(names[i], names[i], "");
}

static void tags_are_told_from_copies(void **state)
{
	assert_origin("f.lto_priv.12.cold", "f", "lto_priv.12");
	assert_origin("_ZL1fi.__uniq.3405.llvm.77", "f(int)", "__uniq.3405");
	assert_origin("f._omp_fn.0.cold", "f._omp_fn.0", "");
}

static void any_run_of_suffixes_comes_off(void **state)
{
	static const char *const suffixes[] = { ".constprop.0", ".isra.17",    ".part.3",
						".cold",	".cold.1",     ".specialized.2",
						".argelim",	".localalias", ".__part.4" };
	static const char *const names[][2] = { { "work", "work" },
						{ "_ZN1A2atEi", "A::at(int)" },
						{ "_Z1fB5cxx11v", "f[abi:cxx11]()" } };
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		const char *const *name = names[random_below(&seed, ARRAY_SIZE(names))];
		char symbol[128], *end = stpcpy(symbol, name[0]);

		for (uint64_t left = random_below(&seed, 5); left; left--)
			end = stpcpy(end, suffixes[random_below(&seed, ARRAY_SIZE(suffixes))]);
		assert_origin(symbol, name[1], "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_names_stay_whole),
		cmocka_unit_test(tags_are_told_from_copies),
		cmocka_unit_test(any_run_of_suffixes_comes_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
