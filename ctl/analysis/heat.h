// SPDX-License-Identifier: GPL-2.0-only
// The rates that can colour a flame graph: mispredictions, memory stalls and other events.
#pragma once

#include "analysis/flame.h"
#include "analysis/series.h"

#define HEAT_MISPREDICTIONS "mispredictions"
#define HEAT_STALLS "stalls"

// One of a flame's measures, for so much of another.
struct heat {
	const char *name;
	char *unit; // "mispredictions per 1,000 cycles"
	uint32_t amount, base;
	double factor;
	double top; // of the colour scale
};

// All zeros is empty.
struct heats {
	VEC(struct heat) all;
	struct hotspots contents; // what samples carry beside their own event, by their stacks
};

// Call it with each sample that went into `hotspots`.
void heats_add(struct heats *heats, const struct hotspots *hotspots, struct symbols *symbols,
	       const struct sample *sample);
// Builds the whole flame, as wide as the main series, and lists the heats that it has.
void heats_build(struct heats *heats, struct flame *flame, const struct hotspots *hotspots,
		 const struct series_list *series, struct symbols *symbols, bool inlined);
// Of a node with all that it calls. NaN if too little was seen there.
double heat_at(const struct heat *heat, const struct flame *flame, uint32_t node);
void heats_free(struct heats *heats);
