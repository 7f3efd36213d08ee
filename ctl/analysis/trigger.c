// SPDX-License-Identifier: GPL-2.0-only
// Recognises events by their codes, which a recording keeps whatever they were called.
#include "analysis/trigger.h"

#include <pmuscope/netlink.h>

#include "profile/record.h"

#define ANY_MASK (-1)
#define AMD_OPS 0xc1

struct known_event {
	unsigned int code;
	int mask;
	enum trigger trigger;
};

// The first match counts, and a code of UINT32_MAX ends each list.
static const struct known_event intel_events[] = {
	{ 0xc4, 0x20, TRIGGER_TAKEN },
	{ 0xc4, 0xc0, TRIGGER_TAKEN }, // E-cores
	{ 0xcc, 0x20, TRIGGER_TAKEN }, // LBR insertions
	{ 0xc4, ANY_MASK, TRIGGER_BRANCHES },
	{ 0x88, ANY_MASK, TRIGGER_BRANCHES },
	{ 0xc5, ANY_MASK, TRIGGER_MISPREDICTS },
	{ 0x89, ANY_MASK, TRIGGER_MISPREDICTS },
	{ 0xc0, ANY_MASK, TRIGGER_INSTRUCTIONS },
	{ 0x00, 0x01, TRIGGER_INSTRUCTIONS },
	{ 0x00, 0x02, TRIGGER_CYCLES },
	{ 0x00, 0x03, TRIGGER_CYCLES },
	{ 0x3c, 0x00, TRIGGER_CYCLES },
	{ UINT32_MAX },
};

static const struct known_event amd_events[] = {
	{ 0xc4, ANY_MASK, TRIGGER_TAKEN },	  { 0xc2, ANY_MASK, TRIGGER_BRANCHES },
	{ 0xc8, ANY_MASK, TRIGGER_BRANCHES },	  { 0xcc, ANY_MASK, TRIGGER_BRANCHES },
	{ 0xd1, ANY_MASK, TRIGGER_BRANCHES },	  { 0xc3, ANY_MASK, TRIGGER_MISPREDICTS },
	{ 0xc5, ANY_MASK, TRIGGER_MISPREDICTS },  { 0xc9, ANY_MASK, TRIGGER_MISPREDICTS },
	{ 0xca, ANY_MASK, TRIGGER_MISPREDICTS },  { 0x1c7, ANY_MASK, TRIGGER_MISPREDICTS },
	{ 0xc0, ANY_MASK, TRIGGER_INSTRUCTIONS }, { AMD_OPS, ANY_MASK, TRIGGER_INSTRUCTIONS },
	{ 0x76, ANY_MASK, TRIGGER_CYCLES },	  { UINT32_MAX },
};

static enum trigger raw_trigger(uint64_t config, bool amd)
{
	unsigned int code = (config & 0xff) | (amd ? config >> 24 & 0xf00 : 0);
	const struct known_event *known = amd ? amd_events : intel_events;
	int mask = config >> 8 & 0xff;

	while (known->code != UINT32_MAX &&
	       (known->code != code || (known->mask != ANY_MASK && known->mask != mask)))
		known++;
	// With a threshold, an event counts cycles; precise cycles are made that way.
	if (config >> 24 & 0xff && known->trigger == TRIGGER_INSTRUCTIONS)
		return TRIGGER_CYCLES;
	return known->trigger;
}

static enum trigger generic_trigger(uint32_t code)
{
	switch (code) {
	case PERF_COUNT_HW_CPU_CYCLES:
	case PERF_COUNT_HW_REF_CPU_CYCLES:
		return TRIGGER_CYCLES;
	case PERF_COUNT_HW_INSTRUCTIONS:
		return TRIGGER_INSTRUCTIONS;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return TRIGGER_BRANCHES;
	case PERF_COUNT_HW_BRANCH_MISSES:
		return TRIGGER_MISPREDICTS;
	default:
		return TRIGGER_OTHER;
	}
}

enum trigger trigger_of(const struct source_event *event, const struct origin *origin)
{
	uint64_t config = event->attr.config;

	// Our own recordings describe IBS as the ordinary event that it counts.
	if (event_is_ibs_op(event))
		return config & PMUSCOPE_IBS_COUNT_OPS || config == AMD_OPS ? TRIGGER_INSTRUCTIONS
									    : TRIGGER_CYCLES;
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
		return generic_trigger((uint32_t)config);
	case PERF_TYPE_SOFTWARE:
		return config <= PERF_COUNT_SW_TASK_CLOCK ? TRIGGER_CLOCK : TRIGGER_OTHER;
	case PERF_TYPE_HW_CACHE:
		if ((config & 0xff) != PERF_COUNT_HW_CACHE_BPU)
			return TRIGGER_OTHER;
		return config >> 16 & 0xff ? TRIGGER_MISPREDICTS : TRIGGER_BRANCHES;
	case PERF_TYPE_RAW:
		return raw_trigger(config, origin_is_amd(origin));
	default:
		// The cores of a hybrid CPU have PMU numbers of their own.
		return strncmp(event->name, "cpu_", 4) ? TRIGGER_OTHER : raw_trigger(config, false);
	}
}

bool trigger_is_every_miss(const struct source_event *event, const struct origin *origin)
{
	uint64_t config = event->attr.config;

	if (trigger_of(event, origin) != TRIGGER_MISPREDICTS)
		return false;
	if (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE)
		return true;
	// The second of Intel's is the precise form from Haswell to Skylake.
	return origin_is_amd(origin) ? config == 0xc3 : config == 0xc5 || config == 0x04c5;
}

// A hybrid CPU has an event for each kind of core, and a user may have one for each privilege.
static bool overlap(const struct source_event *a, const struct source_event *b)
{
	const struct perf_event_attr *x = &a->attr, *y = &b->attr;

	if (a->name && b->name && !strncmp(a->name, "cpu_", 4) && !strncmp(b->name, "cpu_", 4) &&
	    strncmp(a->name, b->name, strcspn(a->name, "/")) != 0)
		return false;
	return !((x->exclude_user || y->exclude_user) && (x->exclude_kernel || y->exclude_kernel));
}

bool trigger_repeats(const struct source *source, size_t event)
{
	const struct source_event *late = &source->events.at[event];
	const struct origin *origin = &source->origin;

	for (const struct source_event *early = source->events.at; early < late; early++) {
		if (trigger_of(early, origin) == trigger_of(late, origin) && overlap(early, late) &&
		    trigger_is_every_miss(early, origin) == trigger_is_every_miss(late, origin))
			return true;
	}
	return false;
}
