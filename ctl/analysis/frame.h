// SPDX-License-Identifier: GPL-2.0-only
// One interval of a live view: the figures of each CPU, kind of core, socket and CCX, and their
// recent past.
#pragma once

#include "base/pool.h"
#include "pmu/metrics.h"

#define HISTORY_LENGTH 120
#define HISTORY_METRICS 8

struct moment {
	float value[HISTORY_METRICS];
	enum bottleneck bottleneck;
};

struct reading {
	char name[24];	   // "3", "all", "socket 0"
	int cpu;	   // or -1 for several together
	char core_type[4]; // "P" or "E" on a hybrid machine
	bool offline;
	struct metrics metrics;
	struct moment past[HISTORY_LENGTH]; // newest first
	unsigned int past_count;
};

typedef VEC(struct reading) reading_list;

// What limits the figures. Losses add up from the start, so that none goes by unseen.
struct frame_health {
	double sample_rate; // a second, over all CPUs
	double overhead; // time in the NMI handler, as a share of busy time or of one CPU; or NaN
	uint64_t lost, throttles;
	uint64_t dropped; // impossible readings
	bool storm, disturbed;
};

// All zeros is the frame before the first interval. It is filled again in place for each one.
struct frame {
	uint64_t number;
	double time, length; // in seconds; the time is the sum of all lengths so far
	char host[72];
	char machine[160];
	char scope[160];     // "all processes"
	reading_list totals; // one for each kind of core
	reading_list cpus;
	reading_list domains; // sockets, each followed by its CCXs
	struct frame_health health;
	struct pool texts; // owns the metrics' strings, which so outlive any plan
};

// The reading at `index`, which is at most the list's length: a CPU's or, with -1, a named one. It
// keeps its past unless it was another's.
struct reading *frame_reading(reading_list *list, size_t index, int cpu, const char *name);
// Once every reading is filled: takes copies of their strings and adds them to their past.
void frame_complete(struct frame *frame);
void frame_free(struct frame *frame);

// The figure `age` intervals ago, or NaN if it was unavailable or is not one that is remembered.
double reading_past(const struct reading *reading, enum metric metric, unsigned int age);

static inline bool reading_has(const struct reading *reading, enum metric metric)
{
	return !reading->metrics.value[metric].unavailable;
}
