// SPDX-License-Identifier: GPL-2.0-only
// The events that have samples. Those that differ only in the kind of core are one series.
#pragma once

#include "analysis/hotspots.h"

struct series {
	const struct source_event *event; // the first
	char *name;
	uint64_t samples;
};

struct series_list {
	VEC(struct series) all;
	VEC(uint32_t) of_event;
	uint32_t main; // the first that measures time, or else the one with the most samples
};

void series_gather(struct series_list *list, const struct hotspots *hotspots);
// In any letter case, and with or without its modifiers.
bool series_is_called(const struct series *series, const char *name);
void series_free(struct series_list *list);
