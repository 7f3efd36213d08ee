// SPDX-License-Identifier: GPL-2.0-only
// What every unit test includes: cmocka, and a seeded generator for property tests.
#pragma once

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// cmocka has a fail() of its own.
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail_msg
#define fail_msg(format, ...) \
	(print_error("ERROR: " format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))
#pragma pop_macro("fail")

#include <string.h>

#define assert_contains(text, part)                                          \
	do {                                                                 \
		if (!strstr(text, part))                                     \
			fail_msg("\"%s\" does not hold \"%s\"", text, part); \
	} while (0)

// The next number of the sequence that `*seed` stands for, below `limit`.
static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint64_t)((unsigned __int128)*seed * limit >> 64);
}
