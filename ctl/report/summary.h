// SPDX-License-Identifier: GPL-2.0-only
// The sentences that open a report.
#pragma once

#include "analysis/findings.h"
#include "pmu/metrics.h"

struct summary {
	const struct source *source;
	const struct findings *findings; // NULL if there are none,
	const char *absence;		 // and this then says why
	bool measured;			 // or else the metrics hold nothing but a verdict on waits
	struct metrics metrics;
	unsigned int sampled_waits; // see activities_waits(); 0 if the verdict names them itself
};

// The caller frees it.
char *summary_text(const struct summary *summary);
