// SPDX-License-Identifier: GPL-2.0-only
/* Asks the emulator a question. */
#pragma once

#include "../pmu/port.h"

#include <cpuid.h>
#include <err.h>
#include <stdint.h>

static inline uint64_t ask_emulator(enum port_request request, uint32_t argument)
{
	uint32_t low, high, echo, unused;

	__cpuid_count(PORT_LEAF + request, argument, low, high, echo, unused);
	if (echo != PORT_LEAF)
		errx(1, "this runs only in the emulated machine (tests/vm/run)");
	return (uint64_t)high << 32 | low;
}
