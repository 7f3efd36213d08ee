// SPDX-License-Identifier: GPL-2.0-only
// The sentences that open a report.
#pragma once

#include "analysis/findings.h"
#include "pmu/metrics.h"

// `metrics` is NULL unless the counters saw the same run. The caller frees the text.
char *summary_text(const struct findings *findings, const struct metrics *metrics,
		   const struct source *source);
