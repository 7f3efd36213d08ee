// SPDX-License-Identifier: GPL-2.0-only
// How much of a profile goes to kinds of work that have a common cure, such as page faults.
#pragma once

#include "analysis/activity_names.h"
#include "analysis/hotspots.h"

struct activities {
	double shares[ACTIVITIES]; // from 0 to 1; no sample counts twice
	bool whole;		   // there were stacks, so callees without a telling name count too
	bool one_locker;	   // all the locking is one thread's
};

// Of the samples of one event that the filter admits.
void activities_find(struct activities *activities, const struct hotspots *hotspots,
		     struct symbols *symbols, const struct filter *filter, uint32_t event);
// A bit for each enum wait_kind that the samples show threads entering or leaving.
unsigned int activities_waits(const struct hotspots *hotspots, struct symbols *symbols);
