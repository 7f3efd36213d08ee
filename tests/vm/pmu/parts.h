// SPDX-License-Identifier: GPL-2.0-only
/* The emulated processors, as data. */
#pragma once

#include "events.h"
#include "port.h"
#include "timings.h"
#include "uncore.h"

enum lbr_format {
	LBR_NONE,
	LBR_FLAGS_IN_FROM, /* Intel's format 4 */
	LBR_INFO,	   /* Intel's format 5 */
	LBR_ARCHITECTURAL,
	LBR_AMD_V2,
};

struct cpuid_leaf {
	u32 leaf;
	u32 eax, ebx, ecx, edx;
	u32 subleaf;
};

#define MAX_LEAVES 6

/* How PEBS describes an access. */
struct data_sources {
	u8 codes[LEVELS];
	u8 page_walk_bit;
	u8 locked_bit;
};

/* One kind of core. */
struct design {
	const struct event_set *events;
	const struct timings *timings;
	unsigned int width;
	unsigned int counters;
	unsigned int fixed_counters;
	unsigned int metrics; /* bytes of PERF_METRICS */
	u64 offcore_bits;
	u64 frontend_bits;
	bool split_latency; /* PEBS gives instruction and cache latency apart */
	const struct data_sources *sources;
	struct cpuid_leaf leaves[MAX_LEAVES];
};

struct part {
	const char *name;
	bool amd;
	u32 signature;
	u64 capabilities; /* Intel's PERF_CAPABILITIES */
	enum lbr_format lbr;
	unsigned int lbr_depth;
	const struct uncore *uncore;
	struct design core;
	struct design small_core; /* a hybrid part's upper half of CPUs */
};

struct config {
	struct part part;
	unsigned int cpus;
	unsigned int mhz;
	unsigned int quirks;
};

extern struct config config;

/* Fills config from words such as "skylake cpus=2 mhz=200 late-nmis". Returns false if wrong. */
bool config_parse(const char *words);
/* The leaf as this core reports it, or zeros. */
struct cpuid_leaf design_leaf(const struct design *design, u32 leaf, u32 subleaf);

static inline bool has_quirk(enum quirk quirk)
{
	return config.quirks & FLAG(quirk);
}
