// SPDX-License-Identifier: GPL-2.0-only
// Lets an input's first byte choose the machine.
#pragma once

#include "pmu/bench.h"

static inline void fuzz_machine(struct bench *bench, uint8_t choice)
{
	static const char *const names[] = { "haswell",	       "skylake",   "icelake",
					     "sapphirerapids", "alderlake", "zen2",
					     "zen3",	       "zen4",	    "zen5" };

	bench_init(bench, names[choice / 2 % ARRAY_SIZE(names)], choice % 2);
}
