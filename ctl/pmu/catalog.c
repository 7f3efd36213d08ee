// SPDX-License-Identifier: GPL-2.0-only
// Gathers event names from the tables and libpfm4, and finds those near a misspelt one.
#include "pmu/catalog.h"

#include <string.h>
#include <sys/param.h>

#include "pmu/formula.h"
#include "pmu/libpfm.h"
#include "pmu/timer.h"

enum {
	SUGGESTIONS = 3
};

struct gathering {
	catalog *entries;
	const struct core_pmu *pmu;
	enum catalog_section section;
};

static void gather(void *context, const char *name, const char *help)
{
	struct gathering *to = context;
	struct catalog_entry entry = { .help = help, .section = to->section };
	struct event event;

	vec_for_each(other, to->entries) {
		if (!strcmp(other->name, name))
			return;
	}
	if (!event_find(to->pmu, name, &event))
		return;
	entry.name = copy_string(name);
	vec_push(to->entries, entry);
}

static void gather_rows(struct gathering *to, const struct event_row *row)
{
	for (const char *help = NULL; row->name; row++) {
		help = row->help ? row->help : help;
		if (row->where & to->pmu->design->bit)
			gather(to, row->name, help);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return a->section != b->section ? (int)a->section - (int)b->section
					: strcmp(a->name, b->name);
}

void catalog_add(catalog *entries, const struct core_pmu *pmu)
{
	struct gathering to = { entries, pmu, CATALOG_PORTABLE };

	gather_rows(&to, portable_events);
	to.section = CATALOG_CORE;
	gather_rows(&to, intel_events);
	gather_rows(&to, amd_events);
	libpfm_visit(pmu, gather, &to);
	to.section = CATALOG_UNCORE;
	for (const struct uncore_row *row = uncore_events; row->name; row++)
		gather(&to, row->name, row->help);
	if (entries->count)
		qsort(entries->at, entries->count, sizeof(*entries->at), compare_entries);
}

void catalog_free(catalog *entries)
{
	vec_for_each(entry, entries)
		free(entry->name);
	vec_free(entries);
}

static int find_input(void *pmu, const char *name, struct error *error)
{
	struct event event;

	return event_find(pmu, name, &event) ? 0 : fail(error, "absent");
}

bool catalog_has_metric(const struct core_pmu *pmu, enum metric metric)
{
	struct program program = { core_pmu_rows(pmu), true, find_input, (void *)pmu };
	int ratio = program_compile(&program, metric_info[metric].key);
	bool has;

	// The two halves of a share at level 2 have one formula between them.
	if (ratio < 0 && metric >= METRIC_HEAVY_OPERATIONS && metric <= METRIC_CORE_BOUND)
		ratio = program_compile(&program,
					metric_info[METRIC_HEAVY_OPERATIONS +
						    ((metric - METRIC_HEAVY_OPERATIONS) ^ 1)]
						.key);
	has = metric <= METRIC_FREQUENCY || (ratio >= 0 && !program.ratios.at[ratio].unavailable);
	program_free(&program);
	return has;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[EVENT_TEXT_SIZE] = { 0 }, length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t best = MIN(diagonal + (*a != b[j - 1]), MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

// Lower is likelier; SIZE_MAX is no candidate. Slips of the hand come before unfinished names.
static size_t unlikeness(const char *typed, const char *name)
{
	size_t distance = edit_distance(typed, name), length = strlen(typed);

	if (distance <= 1 + length / 5)
		return distance;
	return length >= 4 && strstr(name, typed) ? EVENT_TEXT_SIZE + distance : SIZE_MAX;
}

static void suggest(const catalog *entries, const char *typed, struct error *error)
{
	size_t *scores = allocate(entries->count + 1, sizeof(*scores)), found = 0;

	for (size_t i = 0; i < entries->count; i++)
		scores[i] = unlikeness(typed, entries->at[i].name);
	for (; found < SUGGESTIONS && entries->count; found++) {
		size_t best = 0;

		for (size_t i = 1; i < entries->count; i++)
			best = scores[i] < scores[best] ? i : best;
		if (scores[best] == SIZE_MAX)
			break;
		error_set(error, "%s%s%s", error->text, found ? " or " : "; did you mean ",
			  entries->at[best].name);
		scores[best] = SIZE_MAX;
	}
	error_set(error, "%s%s 'pmuscope list' has them all", error->text, found ? "?" : ";");
	free(scores);
}

static bool is_software_event(const char *name)
{
	static const char *const names[] = { "page-faults",    "minor-faults",	   "major-faults",
					     "faults",	       "context-switches", "cs",
					     "cpu-migrations", "migrations" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

int catalog_refuse(const struct core_pmu *pmus, size_t count, const struct event_spec *spec,
		   struct error *error)
{
	const struct cpu *cpu = pmus->cpu;
	catalog entries = { 0 };

	if (timer_is_named(spec->name))
		return fail(
			error,
			"'%s' is the kernel's timer, which counts nothing; sample by it with record, report or top",
			spec->text);
	if (is_software_event(spec->name))
		return fail(error, "'%s' is counted by the kernel, not the CPU; perf has it",
			    spec->text);
	error_set(error, "%s has no event '%s'", cpu->name, spec->text);
	if (cpu->limited)
		error_set(error, "%s (%s, but raw events such as r80c5 work)", error->text,
			  cpu->limited);
	for (size_t i = 0; i < count; i++)
		catalog_add(&entries, &pmus[i]);
	suggest(&entries, spec->name, error);
	catalog_free(&entries);
	return -1;
}
