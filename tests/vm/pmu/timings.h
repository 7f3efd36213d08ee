// SPDX-License-Identifier: GPL-2.0-only
/* How long each kind of core takes over things, in cycles. */
#pragma once

#include "signals.h"

/* Instructions that take equally long from their operands to their result. */
enum delay {
	DELAY_SIMPLE,
	DELAY_MOVE,
	DELAY_MULTIPLY,
	DELAY_BIT_COUNT,
	DELAY_CRC,
	DELAY_DIVIDE,
	DELAY_FP_ADD,
	DELAY_FP_HORIZONTAL,
	DELAY_FP_MULTIPLY,
	DELAY_FMA,
	DELAY_FP_DIVIDE,
	DELAY_FP_ROOT,
	DELAY_CONVERT,
	DELAY_LANE_MULTIPLY,
	DELAY_WIDE_LANE_MULTIPLY, /* the low halves of 32-bit lanes' products */
	DELAY_LOCKED,
	DELAYS,
};

struct timings {
	u8 delays[DELAYS];
	u8 loads[LEVELS];
	u8 page_walk;
	u8 line_transfer; /* the least between two lines from memory to this core */
	u8 wrong_path;	  /* that a misprediction goes on for, once its inputs are there */
};

extern const struct timings haswell_timings, skylake_timings, sunny_cove_timings,
	golden_cove_timings, golden_cove_server_timings, lion_cove_timings, gracemont_timings,
	zen2_timings, zen3_timings, zen4_timings, zen5_timings;
