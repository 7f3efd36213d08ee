// SPDX-License-Identifier: GPL-2.0-only
// Looks events up in the tables and libpfm4, and checks them against what the core allows.
#include "pmu/event.h"

#include <string.h>

#include "pmu/libpfm.h"

// The module sets these itself: user, kernel, interrupt and enable.
#define CONTROL_BITS UINT64_C(0x530000)
#define COMMON_BITS (0xffff | EDGE | INVERT | CMASK(0xff))

static const struct {
	const char *name, *alias;
} perf_names[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branches", "branch-instructions" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles" },
};

int event_perf_number(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_names); i++) {
		if ((perf_names[i].name && !strcmp(name, perf_names[i].name)) ||
		    (perf_names[i].alias && !strcmp(name, perf_names[i].alias)))
			return (int)i;
	}
	return -1;
}

uint32_t core_pmu_rows(const struct core_pmu *pmu)
{
	return pmu->design->bit | pmu->cpu->part->uncore;
}

static bool find_row(const struct core_pmu *pmu, const struct event_row *row, const char *name,
		     struct event *event)
{
	for (; row->name; row++) {
		if ((row->where & pmu->design->bit) && !strcmp(row->name, name)) {
			*event = (struct event){ CORE_UNIT, row->config, row->extra };
			return true;
		}
	}
	return false;
}

static bool find_uncore(const struct core_pmu *pmu, const char *name, struct event *event)
{
	for (const struct uncore_row *row = uncore_events; row->name; row++) {
		if ((row->where & core_pmu_rows(pmu)) && !strcmp(row->name, name)) {
			*event = (struct event){ row->unit, row->config };
			return true;
		}
	}
	return false;
}

static bool find_name(const struct core_pmu *pmu, const char *name, struct event *event)
{
	int number = event_perf_number(name);

	if (number >= 0)
		name = perf_names[number].name;
	else if (!strcmp(name, "slots"))
		name = "topdown.slots";
	return find_row(pmu, portable_events, name, event) ||
	       find_row(pmu, intel_events, name, event) || find_row(pmu, amd_events, name, event) ||
	       find_uncore(pmu, name, event) || libpfm_find(pmu, name, event);
}

// A hypervisor may withhold these. They are in the order of CPUID leaf 0xa's bits, from bit 3.
static bool is_withheld(const struct cpu *cpu, uint64_t config)
{
	static const uint64_t architectural[] = { 0x4f2e, 0x412e, 0x00c4, 0x00c5 };

	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++) {
		if (config == architectural[i] && cpu->absent_events >> (3 + i) & 1)
			return true;
	}
	return false;
}

// Gives events with several spellings the one that leaves the most counters to choose from.
static void normalise(const struct design *design, struct event *event)
{
	uint64_t code = CODE_AND_UMASK(event->config), rest = event->config - code;

	if (!(design->bit & ANY_INTEL))
		return;
	if (code == EVENT(0x00, 0x01) && !(design->bit & ICL_ON))
		event->config = rest | EVENT(0xc0, 0x00);
	else if (code == EVENT(0x00, 0x02))
		event->config = rest | EVENT(0x3c, 0x00);
	else if (code && code == design->offcore[1])
		event->config = rest | design->offcore[0];
}

static int check_core_event(const struct core_pmu *pmu, const struct event *event,
			    struct error *error)
{
	bool amd = pmu->design->bit & ANY_AMD;
	uint64_t unknown = event->config & ~(COMMON_BITS | (amd ? EVENT(0xf00, 0) : ANY_THREAD));
	enum extra_register extra = event_register(pmu->design, event->config);

	if (unknown)
		return fail(error, "bits %#lx are not part of this CPU's selectors", unknown);
	if ((event->config & ANY_THREAD) && !(pmu->core->features & PMUSCOPE_FEATURE_ANY_THREAD))
		return fail(error, "this CPU cannot count for both threads of a core");
	if (amd && (event->config & EVENT(0xfff, 0)) == EVENT(0xfff, 0))
		return fail(error, "it only widens a neighbour, which pmuscope does where needed");
	if (event->extra && !extra)
		return fail(error, "it takes no offcore_rsp, ldlat or frontend value");
	if (!event->extra && extra == EXTRA_OFFCORE)
		return fail(error, "it needs a value, as in offcore_rsp=0x10001");
	if (is_withheld(pmu->cpu, event->config))
		return fail(error, "the CPU or its hypervisor says that it is absent");
	if (!event_slots(pmu, event->config))
		return fail(error, "this CPU has no counter for it");
	return 0;
}

int event_resolve(const struct core_pmu *pmu, const struct event_spec *spec, struct event *event,
		  struct error *error)
{
	*event = (struct event){ .unit = spec->unit };
	if (spec->core_letter && spec->core_letter != (pmu->design->bit & E_CORES ? 'E' : 'P') &&
	    spec->core_letter != *cpu_kind_letter(pmu->core->kind))
		return EVENT_ABSENT;
	if (*spec->name && !find_name(pmu, spec->name, event))
		return EVENT_ABSENT;
	if (spec->unit != CORE_UNIT && spec->unit != event->unit)
		return fail(error, "it belongs to another PMU; name it without one");
	event->config = (event->config & ~spec->config_mask) | spec->config;
	if (spec->extra)
		event->extra = spec->extra;
	if (event->unit != CORE_UNIT)
		return 0;
	event->config &= ~CONTROL_BITS;
	normalise(pmu->design, event);
	return check_core_event(pmu, event, error);
}

bool event_find(const struct core_pmu *pmu, const char *text, struct event *event)
{
	struct event_spec spec;
	struct error ignored;

	return !event_spec_parse(&spec, text, &ignored) &&
	       !event_resolve(pmu, &spec, event, &ignored);
}

static uint32_t constrain(const struct constraint_row *row, const struct design *design,
			  uint64_t config)
{
	uint8_t code = config, umask = config >> 8;

	for (; row->where; row++) {
		if ((row->where & design->bit) && code >= row->first_code &&
		    code <= row->last_code && (row->umask == ANY_UMASK || row->umask == umask))
			return row->slots;
	}
	return 0;
}

uint32_t event_slots(const struct core_pmu *pmu, uint64_t config)
{
	uint32_t slots = constrain(counter_constraints, pmu->design, config) & pmu->core->slots;

	// Only general counters have thresholds and edge detection.
	if (config & (EDGE | INVERT | CMASK(0xff)))
		slots &= GENERAL_SLOTS;
	if (event_is_paired(pmu->design, config))
		slots &= pmu->core->slots >> 1 & 0x5555;
	return slots;
}

uint32_t event_precise_slots(const struct core_pmu *pmu, uint64_t config)
{
	return event_slots(pmu, config) & constrain(precise_constraints, pmu->design, config) &
	       pmu->core->precise_slots;
}

enum extra_register event_register(const struct design *design, uint64_t config)
{
	static const struct {
		uint32_t where;
		uint64_t config;
		enum extra_register extra;
	} users[] = {
		{ P_CORES, EVENT(0xcd, 0x01), EXTRA_LATENCY },
		{ GRT_ON, EVENT(0xd0, 0x05), EXTRA_LATENCY },
		{ SKL | ICL | GLC, EVENT(0xc6, 0x01), EXTRA_FRONTEND },
		{ RWC | LNC, EVENT(0xc6, 0x02), EXTRA_FRONTEND },
		{ RWC | LNC, EVENT(0xc6, 0x03), EXTRA_FRONTEND },
		{ GLC_ON, EVENT(0xad, 0x40), EXTRA_FRONTEND },
		{ GLC_ON, EVENT(0xc2, 0x04), EXTRA_FRONTEND },
	};

	if (design->offcore[0] && CODE_AND_UMASK(config) == design->offcore[0])
		return EXTRA_OFFCORE;
	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		if ((users[i].where & design->bit) && users[i].config == CODE_AND_UMASK(config))
			return users[i].extra;
	}
	return EXTRA_NONE;
}

bool event_needs_pebs(const struct design *design, uint64_t config)
{
	return event_register(design, config) == EXTRA_LATENCY ||
	       ((design->bit & (GLC_ON | GRT_ON)) && config == design->store_sampler);
}

// These can add more in a cycle than one counter takes.
bool event_is_paired(const struct design *design, uint64_t config)
{
	uint64_t code = config & EVENT(0xfff, 0);

	return (code == 0x03 && (design->bit & ANY_ZEN)) ||
	       (code == 0x5f && (design->bit & (ZEN3 | ZEN4)));
}

bool event_corrupts_sibling(const struct core_pmu *pmu, uint64_t config)
{
	uint8_t code = config;

	return pmu->design->bit == HSW && (pmu->core->features & PMUSCOPE_FEATURE_SMT) &&
	       code >= 0xd0 && code <= 0xd3;
}
