// SPDX-License-Identifier: GPL-2.0-only
// Matches samples and objects against a filter.
#include "analysis/filter.h"

#include <fnmatch.h>
#include <strings.h>

// The kernel keeps this much of a command's name.
#define COMMAND_LENGTH 15

static bool ids_admit(const id_list *ids, int32_t id)
{
	vec_for_each(wanted, ids) {
		if (*wanted == id)
			return true;
	}
	return !ids->count;
}

bool patterns_admit(const pattern_list *patterns, const char *name)
{
	vec_for_each(pattern, patterns) {
		// Names such as [vdso] mean themselves.
		if (!strcasecmp(*pattern, name) ||
		    (**pattern != '[' && !fnmatch(*pattern, name, FNM_CASEFOLD)))
			return true;
	}
	return !patterns->count;
}

static bool commands_admit(const pattern_list *commands, const char *name)
{
	vec_for_each(command, commands) {
		if (!strncasecmp(*command, name, COMMAND_LENGTH))
			return true;
	}
	return patterns_admit(commands, name);
}

bool filter_admits(const struct filter *filter, const struct profile *profile,
		   const struct sample *sample)
{
	uint64_t time = sample->time - profile->totals.first_time;

	return ids_admit(&filter->pids, sample->pid) && ids_admit(&filter->tids, sample->tid) &&
	       (!filter->cpus || cpuset_has(filter->cpus, sample->cpu)) &&
	       time >= filter->time.from_ns && (!filter->time.to_ns || time < filter->time.to_ns) &&
	       (commands_admit(&filter->commands, sample->task->name) ||
		commands_admit(&filter->commands, sample->task->process->name));
}

bool filter_admits_object(const struct filter *filter, const struct object *object)
{
	return patterns_admit(&filter->objects, object->name) ||
	       patterns_admit(&filter->objects, object->path);
}
