// SPDX-License-Identifier: GPL-2.0-only
// How long the sampled threads ran, from the samples alone, for recordings that do not say.
#pragma once

#include "profile/profile.h"

#define GAP_THREADS 256
#define GAP_RATES 32

// All zeros is empty.
struct gaps {
	uint64_t samples, first_time, last_time;
	uint64_t flags; // DOWNTIME_*
	uint32_t event; // of the last sample, plus one
	bool timed, clock, mixed;
	double clock_ns;
	struct gap_thread {
		int32_t tid;
		uint64_t time;
	} threads[GAP_THREADS]; // by a hash of the ID
	struct gap_rate {
		double cycles, ns;
	} rates[GAP_RATES]; // by cycles for each nanosecond since the thread's last sample
};

void gaps_add(struct gaps *gaps, const struct source *source, const struct sample *sample);
// All zeros if the samples cannot tell.
struct downtime gaps_downtime(const struct gaps *gaps, const struct profile *profile);
