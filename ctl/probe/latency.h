// SPDX-License-Identifier: GPL-2.0-only
// The latency of one instruction on this CPU.
#pragma once

#include "base/table.h"
#include "probe/stopwatch.h"

// What has been timed so far. All zeros is none.
struct latencies {
	VEC(double) cycles;
	struct table index;
};

// In whole cycles from a register to the result, without any load. NaN if the instruction cannot
// feed itself, or if its operands' values would matter.
double latency_of(struct latencies *known, struct stopwatch *stopwatch,
		  const struct instruction *is, const uint8_t *code, double expected);
void latencies_free(struct latencies *known);
