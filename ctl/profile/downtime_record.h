// SPDX-License-Identifier: GPL-2.0-only
// The record with which a capture ends: how long its target ran, and what it waited for. It is a
// PERF_RECORD_EVENT_UPDATE of a type that perf does not know, and so passes over.
#pragma once

#include <linux/perf_event.h>

#include "pmu/downtime.h"

#define DOWNTIME_RECORD 78
#define DOWNTIME_RECORD_TYPE "pmuwaits"

struct downtime_record {
	struct perf_event_header header;
	char type[8];
	uint64_t id; // of the first event
	struct downtime downtime;
};
