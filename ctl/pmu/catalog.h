// SPDX-License-Identifier: GPL-2.0-only
// Every event name that a kind of core accepts, for listing and for suggestions.
#pragma once

#include "pmu/event.h"
#include "pmu/metrics.h"

enum catalog_section {
	CATALOG_PORTABLE,
	CATALOG_CORE,
	CATALOG_UNCORE,
	CATALOG_TIMER,
	CATALOG_SECTIONS,
};

struct catalog_entry {
	char *name;
	const char *help;
	enum catalog_section section;
};

typedef VEC(struct catalog_entry) catalog;

// Appends to `entries`, and sorts them by section and name.
void catalog_add(catalog *entries, const struct core_pmu *pmu);
void catalog_free(catalog *entries);
bool catalog_has_metric(const struct core_pmu *pmu, enum metric metric);
// Says why none of the kinds of core has the event, and what may have been meant. Yields -1.
int catalog_refuse(const struct core_pmu *pmus, size_t count, const struct event_spec *spec,
		   struct error *error);
