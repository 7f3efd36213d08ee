// SPDX-License-Identifier: GPL-2.0-only
// What samples are for, which picks the samplers and the analysis.
#pragma once

enum sampling_purpose {
	SAMPLING_TIME, // where cycles go
	// These take several samplers; see cmd/recipes.h.
	SAMPLING_BRANCHES,   // taken branches, each equally likely to be seen, and mispredictions
	SAMPLING_MEMORY,     // loads and stores with their address, latency and source
	SAMPLING_CODE,	     // cycles, execution counts, loads and mispredictions together
	SAMPLING_ARITHMETIC, // execution counts, and floating-point counters to check them
};
