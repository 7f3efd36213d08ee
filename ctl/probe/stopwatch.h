// SPDX-License-Identifier: GPL-2.0-only
// Times probes on this CPU, in the core's own cycles.
#pragma once

#include "probe/layout.h"
#include "probe/sandbox.h"

// All zeros is a new one. Its first timing starts the sandbox, on the caller's CPUs.
struct stopwatch {
	const char *problem; // why nothing more can be timed, or NULL
	uint64_t steps;	     // that have been timed, as a measure of the work done
	double width;	     // the most nops that the core was seen to issue in a cycle

	// The rest is private.
	struct sandbox sandbox;
	struct layout layout;
	double ticks_per_cycle;
};

struct timing {
	enum {
		TIMED,
		TIMING_BAD_ADDRESS,
		TIMING_BAD_DIVISION,
		TIMING_UNSUPPORTED, // this CPU lacks an instruction
		TIMING_FAILED,
	} outcome;
	double cycles; // a pass
	uint32_t step; // that faulted, or NO_STEP
};

// `expected` is a guess at the cycles, which only sets the length of the runs. A `careful` timing
// is good to about 1%, and another to about 3%.
struct timing stopwatch_time(struct stopwatch *stopwatch, const struct probe *probe,
			     double expected, bool careful);
void stopwatch_free(struct stopwatch *stopwatch);
