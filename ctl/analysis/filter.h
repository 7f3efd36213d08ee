// SPDX-License-Identifier: GPL-2.0-only
// Which samples to look at. An empty list admits everything, and so does a filter of all zeros.
#pragma once

#include "base/cpuset.h"
#include "profile/profile.h"

typedef VEC(int32_t) id_list;
typedef VEC(char *) pattern_list; // as in the shell, in any letter case

struct time_range {
	uint64_t from_ns, to_ns; // since the first sample; an end of 0 means none
};

struct filter {
	id_list pids, tids;
	pattern_list commands; // of the thread or its process
	pattern_list objects;  // by name or by path
	const struct cpuset *cpus;
	struct time_range time;
};

// Looks at everything but the objects, since what those apply to depends on the analysis.
bool filter_admits(const struct filter *filter, const struct profile *profile,
		   const struct sample *sample);
bool filter_admits_object(const struct filter *filter, const struct object *object);
bool patterns_admit(const pattern_list *patterns, const char *name);
