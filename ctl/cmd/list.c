// SPDX-License-Identifier: GPL-2.0-only
// `list`: the events and metrics of this machine, or of any CPU that we know. It needs no module.
#include "cmd/list.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "cmd/commands.h"
#include "pmu/metrics.h"
#include "pmu/timer.h"

struct list_options {
	const char *cpu;
	bool json;
};

struct listing {
	char **words;
	struct machine machine;
	struct core_pmu pmus[PMUSCOPE_MAX_CORES];
	catalog events;
	size_t matches;
};

static const struct {
	const char *key, *title;
} sections[] = {
	[CATALOG_PORTABLE] = { "portable", "Portable events" },
	[CATALOG_CORE] = { "core", "Core events" },
	[CATALOG_UNCORE] = { "uncore", "Uncore events" },
	[CATALOG_TIMER] = { "timer", "Without a PMU" },
};

static bool matches(const struct listing *listing, const char *name, const char *help)
{
	for (char **word = listing->words; *word; word++) {
		if (!strcasestr(name, *word) && !strcasestr(help, *word))
			return false;
	}
	return true;
}

static bool has_metric(const struct listing *listing, enum metric metric)
{
	bool has = false;

	for (size_t i = 0; i < listing->machine.kind_count; i++)
		has |= catalog_has_metric(&listing->pmus[i], metric);
	return has && matches(listing, metric_info[metric].key, metric_info[metric].help);
}

// "P" or "E" if the machine's other cores lack the event.
static const char *only_on(const struct listing *listing, const struct catalog_entry *entry)
{
	const char *letter = NULL;
	bool everywhere = true;

	for (size_t i = 0; i < listing->machine.kind_count; i++) {
		struct event event;

		if (event_find(&listing->pmus[i], entry->name, &event))
			letter = cpu_kind_letter(listing->pmus[i].core->kind);
		else
			everywhere = false;
	}
	return everywhere ? NULL : letter;
}

static void print_line(struct listing *listing, const char **title, const char *name,
		       const char *help, const char *only)
{
	if (*title)
		printf("%s%s:\n", listing->matches ? "\n" : "", *title);
	*title = NULL;
	listing->matches++;
	printf("  %-42s %s", name, help);
	if (only)
		printf(" (%s-cores only)", only);
	putchar('\n');
}

static void print_text(struct listing *listing)
{
	const char *title;

	for (enum catalog_section section = 0; section < CATALOG_SECTIONS; section++) {
		title = sections[section].title;
		vec_for_each(entry, &listing->events) {
			if (entry->section == section && matches(listing, entry->name, entry->help))
				print_line(listing, &title, entry->name, entry->help,
					   only_on(listing, entry));
		}
	}
	title = "Metrics, shown by stat and top";
	for (enum metric metric = 0; metric < METRICS; metric++) {
		if (has_metric(listing, metric))
			print_line(listing, &title, metric_info[metric].key,
				   metric_info[metric].help, NULL);
	}
	if (!listing->matches)
		fprintf(stderr, "pmuscope: no event or metric of %s matches\n",
			listing->machine.name);
}

static json_t *slots_to_json(uint32_t slots)
{
	json_t *array = json_array();

	for (; slots; slots &= slots - 1) {
		int slot = __builtin_ctz(slots);

		if (slot >= PMUSCOPE_SLOT_METRIC)
			json_array_append_new(
				array, json_sprintf("metric%d", slot - PMUSCOPE_SLOT_METRIC));
		else if (slot >= PMUSCOPE_SLOT_FIXED)
			json_array_append_new(array,
					      json_sprintf("fixed%d", slot - PMUSCOPE_SLOT_FIXED));
		else
			json_array_append_new(array, json_sprintf("%d", slot));
	}
	return array;
}

static json_t *encoding_to_json(const struct core_pmu *pmu, const struct event *event)
{
	json_t *object = json_pack("{ss so so}", "core", pmu->design->name, "config",
				   json_sprintf("0x%" PRIx64, event->config), "extra",
				   json_sprintf("0x%" PRIx64, event->extra));

	if (event->unit == CORE_UNIT)
		json_object_update_new(
			object, json_pack("{so so}", "counters",
					  slots_to_json(event_slots(pmu, event->config)), "pebs",
					  slots_to_json(event_precise_slots(pmu, event->config))));
	return object;
}

static json_t *event_to_json(const struct listing *listing, const struct catalog_entry *entry)
{
	json_t *encodings = json_array();

	for (size_t i = 0; i < listing->machine.kind_count; i++) {
		struct event event;

		if (event_find(&listing->pmus[i], entry->name, &event))
			json_array_append_new(encodings,
					      encoding_to_json(&listing->pmus[i], &event));
	}
	return json_pack("{ss ss so so}", "name", entry->name, "kind", sections[entry->section].key,
			 "description", json_text(entry->help), "encodings", encodings);
}

static void print_json(const struct listing *listing)
{
	json_t *events = json_array(), *metrics = json_array();

	vec_for_each(entry, &listing->events) {
		if (matches(listing, entry->name, entry->help))
			json_array_append_new(events, event_to_json(listing, entry));
	}
	for (enum metric metric = 0; metric < METRICS; metric++) {
		if (has_metric(listing, metric))
			json_array_append_new(metrics,
					      json_pack("{ss ss}", "name", metric_info[metric].key,
							"description", metric_info[metric].help));
	}
	json_print(stdout, json_pack("{ss so so}", "machine", listing->machine.name, "events",
				     events, "metrics", metrics));
}

// Returns why its PMU is missing, in which case it gets the one that such CPUs have elsewhere.
static const char *identify(struct machine *machine)
{
	const char *no_pmu;

	machine_identify(machine);
	no_pmu = machine->kinds->no_pmu;
	for (size_t i = 0; no_pmu && i < machine->kind_count; i++)
		cpu_imagine_counters(&machine->kinds[i]);
	return no_pmu;
}

static int find_machine(struct machine *machine, const char *name, struct error *error)
{
	const struct cpu *cpu = machine->kinds;
	const char *no_pmu;

	if (name)
		return machine_imagine(machine, name, error);
	no_pmu = identify(machine);
	if (no_pmu)
		fprintf(stderr, "pmuscope: %s; these are what %s has elsewhere\n", no_pmu,
			cpu->name);
	if (cpu->limited)
		fprintf(stderr, "pmuscope: %s: %s, so it has only architectural and raw events\n",
			cpu->name, cpu->limited);
	return 0;
}

static void gather(struct listing *listing)
{
	for (size_t i = 0; i < listing->machine.kind_count; i++) {
		const struct cpu *cpu = &listing->machine.kinds[i];

		listing->pmus[i] = (struct core_pmu){ cpu, cpu->design, &cpu->core };
		catalog_add(&listing->events, &listing->pmus[i]);
	}
	vec_push(&listing->events,
		 (struct catalog_entry){ copy_string(TIMER_EVENT),
					 "The kernel's timer, which samples but does not count",
					 CATALOG_TIMER });
}

void list_own_events(catalog *events)
{
	struct listing listing = { 0 };

	identify(&listing.machine);
	gather(&listing);
	*events = listing.events;
}

static int run_list(void *context, char **words, struct error *error)
{
	const struct list_options *options = context;
	struct listing listing = { .words = words };

	if (find_machine(&listing.machine, options->cpu, error))
		return -1;
	gather(&listing);
	if (options->json)
		print_json(&listing);
	else
		print_text(&listing);
	catalog_free(&listing.events);
	return 0;
}

static const struct option_spec specs[] = {
	{ 0, "cpu", "NAME", "list another CPU's, such as zen4 or 'Alder Lake'", option_string,
	  offsetof(struct list_options, cpu) },
	{ 0, "json", NULL, "print JSON, with encodings and counters", option_flag,
	  offsetof(struct list_options, json) },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.summary = "List the events and metrics whose name or description has every word",
	.operands = "[WORD...]",
	.examples = "pmuscope list\n"
		    "pmuscope list indirect\n"
		    "pmuscope list --cpu zen4 --json",
	.groups = { { specs } },
	.options_size = sizeof(struct list_options),
	.run = run_list,
};
