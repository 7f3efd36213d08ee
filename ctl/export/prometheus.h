// SPDX-License-Identifier: GPL-2.0-only
// The counts and metrics of `stat` in Prometheus's text format.
#pragma once

#include <stdio.h>

#include "analysis/counts.h"

// What every such text starts with.
#define PROMETHEUS_START "# HELP pmuscope_info "

struct event_total {
	double sum;
	bool begun;
};

typedef VEC(struct event_total) event_totals;

// Counters run on from one interval to the next. All zeros is the start.
struct prometheus {
	event_totals cpu_totals, socket_totals; // for each of those, for each event
};

// Adds the span to the counters. `counts` must have its rows for each CPU.
void prometheus_print(FILE *out, struct prometheus *state, const struct counts *counts);
void prometheus_free(struct prometheus *state);
