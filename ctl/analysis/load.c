// SPDX-License-Identifier: GPL-2.0-only
// Reads perf's data sources, old and new, and adds loads up.
#include "analysis/load.h"

#include <math.h>

// Levels that older <linux/perf_event.h> lack.
#define NUMBER_L2_BUFFER 5
#define NUMBER_SIDE_CACHE 6

static enum level level_by_number(union perf_mem_data_src source)
{
	switch (source.mem_lvl_num) {
	case PERF_MEM_LVLNUM_L1:
		return LEVEL_L1;
	case PERF_MEM_LVLNUM_LFB:
	case NUMBER_L2_BUFFER:
		return LEVEL_IN_FLIGHT;
	case PERF_MEM_LVLNUM_L2:
		return LEVEL_L2;
	case PERF_MEM_LVLNUM_L3:
		return source.mem_remote ? LEVEL_FAR_CACHE : LEVEL_L3;
	case PERF_MEM_LVLNUM_L4:
	case PERF_MEM_LVLNUM_ANY_CACHE:
	case NUMBER_SIDE_CACHE:
		return LEVEL_FAR_CACHE;
	case PERF_MEM_LVLNUM_RAM:
		return source.mem_remote ? LEVEL_FAR_DRAM : LEVEL_DRAM;
	case 0:
	case PERF_MEM_LVLNUM_NA:
		return LEVEL_UNKNOWN;
	default:
		return LEVEL_BEYOND_L1;
	}
}

enum level level_of(uint64_t data_source)
{
	static const uint16_t bits[LEVELS] = {
		[LEVEL_L1] = PERF_MEM_LVL_L1,
		[LEVEL_IN_FLIGHT] = PERF_MEM_LVL_LFB,
		[LEVEL_L2] = PERF_MEM_LVL_L2,
		[LEVEL_L3] = PERF_MEM_LVL_L3,
		[LEVEL_FAR_CACHE] = PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
		[LEVEL_DRAM] = PERF_MEM_LVL_LOC_RAM,
		[LEVEL_FAR_DRAM] = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		[LEVEL_BEYOND_L1] = PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC,
	};
	union perf_mem_data_src source = { data_source };
	enum level level = level_by_number(source);

	if (source.mem_snoop & PERF_MEM_SNOOP_HITM)
		return LEVEL_OTHER_CORE;
	if (source.mem_lvl & PERF_MEM_LVL_MISS)
		return LEVEL_BEYOND_L1;
	if (level != LEVEL_UNKNOWN)
		return level;
	for (level = 0; level < LEVELS && !(source.mem_lvl & bits[level]);)
		level++;
	return level;
}

static const struct {
	const char *key, *name;
} names[LEVELS] = {
	{ "l1", "L1" },
	{ "in_flight", "a line already on its way" },
	{ "l2", "L2" },
	{ "l3", "L3" },
	{ "other_core", "another core's cache" },
	{ "far_cache", "a distant cache" },
	{ "dram", "DRAM" },
	{ "far_dram", "another node's DRAM" },
	{ "beyond_l1", "beyond L1" },
};

const char *level_key(enum level level)
{
	return names[level].key;
}

const char *level_name(enum level level)
{
	return names[level].name;
}

void load_add(struct load_tally *tally, const struct source *source, const struct sample *sample)
{
	const struct source_event *event = &source->events.at[sample->event];
	enum level level = level_of(sample->data_source);
	double weight = (double)sample->period;

	if (level == LEVEL_UNKNOWN)
		return;
	tally->samples++;
	tally->weight += weight;
	tally->levels[level] += weight;
	// IBS times only misses.
	tally->latency += weight * (sample->latency || level ? sample->latency : L1_LATENCY);
	if (level != LEVEL_L1)
		tally->miss_latency += weight * sample->latency;
	tally->wait += load_wait(sample);
	if (sample->address)
		tally->line_offsets |= UINT64_C(1) << sample->address % CACHE_LINE;
	tally->slow_only |= (event->attr.config1 & UINT16_MAX) >= L1_LATENCY;
}

struct load_summary load_summarise(const struct load_tally *tally)
{
	double weight = tally->samples ? tally->weight : NAN, misses = 0, most = 0;
	struct load_summary summary = { tally->samples, .weight = tally->weight,
					.line_offsets = tally->line_offsets,
					.slow_only = tally->slow_only };

	for (enum level level = 0; level < LEVELS; level++) {
		summary.shares[level] = tally->levels[level] / weight;
		misses += level == LEVEL_L1 ? 0 : tally->levels[level];
		if (level != LEVEL_L1 && tally->levels[level] > most) {
			most = tally->levels[level];
			summary.level = level;
		}
	}
	summary.miss_share = misses / weight;
	summary.fetch_share = summary.miss_share - summary.shares[LEVEL_IN_FLIGHT];
	summary.miss_latency = tally->miss_latency > 0 ? tally->miss_latency / misses : NAN;
	// A recording may hold levels without latencies.
	summary.latency = misses > 0 && isnan(summary.miss_latency) ? NAN : tally->latency / weight;
	summary.wait = tally->wait;
	return summary;
}
