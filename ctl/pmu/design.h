// SPDX-License-Identifier: GPL-2.0-only
// The shape of the tables in tables/, which hold everything known about particular CPUs.
#pragma once

#include "pmu/cpu.h"

// Each row of a table says with these bits where it applies.
enum {
	// Intel performance cores
	HSW = 1 << 0,
	BDW = 1 << 1,
	SKL = 1 << 2,
	ICL = 1 << 3,
	GLC = 1 << 4,
	RWC = 1 << 5,
	LNC = 1 << 6,
	// Intel efficiency cores
	TNT = 1 << 7,
	GRT = 1 << 8,
	CMT = 1 << 9,
	SKT = 1 << 10,
	ZEN1 = 1 << 11,
	ZEN2 = 1 << 12,
	ZEN3 = 1 << 13,
	ZEN4 = 1 << 14,
	ZEN5 = 1 << 15,
	// Architectural events only
	OTHER_INTEL = 1 << 16,
	OTHER_AMD = 1 << 17,
	// Intel uncore
	CBOX = 1 << 18,
	ARB = 1 << 19,
	CHA = 1 << 20,
	CHA_WIDE_UMASK = 1 << 21,

	HSW_TO_SKL = HSW | BDW | SKL,
	HSW_TO_ICL = HSW_TO_SKL | ICL,
	GLC_ON = GLC | RWC | LNC,
	ICL_ON = ICL | GLC_ON,
	P_CORES = HSW_TO_SKL | ICL_ON,
	GRT_ON = GRT | CMT | SKT,
	E_CORES = TNT | GRT_ON,
	ANY_INTEL = P_CORES | E_CORES | OTHER_INTEL,
	ZEN1_TO_3 = ZEN1 | ZEN2 | ZEN3,
	ZEN4_ON = ZEN4 | ZEN5,
	ZEN3_ON = ZEN3 | ZEN4_ON,
	ZEN2_ON = ZEN2 | ZEN3_ON,
	ANY_ZEN = ZEN1 | ZEN2_ON,
	ANY_AMD = ANY_ZEN | OTHER_AMD,
	ANY_CPU = ANY_INTEL | ANY_AMD,
};

// Selectors, laid out as in perf's raw events. AMD's codes have 12 bits.
#define EVENT(code, umask) (((code)&0xff) | (umask) << 8 | (uint64_t)((code) >> 8) << 32)
#define EDGE (UINT64_C(1) << 18)
#define ANY_THREAD (UINT64_C(1) << 21)
#define INVERT (UINT64_C(1) << 23)
#define CMASK(threshold) ((uint64_t)(threshold) << 24)
#define CODE_AND_UMASK(config) ((config)&0xffff)

#define GENERAL_SLOTS 0xffffU
#define FIXED_SLOT(counter) (1U << (PMUSCOPE_SLOT_FIXED + (counter)))
#define METRIC_SLOT(byte) (1U << (PMUSCOPE_SLOT_METRIC + (byte)))
#define METRIC_SLOTS (0xffU << PMUSCOPE_SLOT_METRIC)
#define IBS_SLOT (1U << PMUSCOPE_SLOT_IBS)

// CPUID leaf 0x1a has the type in its top byte, and below it the generation.
#define KIND_E_CORE 0x20U
#define KIND_P_CORE 0x40U

// A perf_mem_data_src for each code in a PEBS record.
struct data_sources {
	const uint64_t *at;
	size_t count;
};

// A kind of core, as far as its PMU goes.
struct design {
	const char *name;
	uint32_t bit;
	uint32_t slots;		// typical ones; CPUID and the module know better
	uint32_t branch_depth;	// likewise, and CPUID is silent on older LBRs
	uint32_t least_biased;	// the general counters on which PEBS samples most evenly
	uint64_t offcore[2];	// the events that use each offcore response register
	uint64_t load_sampler;	// the event behind mem-loads
	uint64_t store_sampler; // and mem-stores
};

// A product. The first row that matches wins.
struct part {
	enum cpu_vendor vendor;
	uint16_t family;
	uint8_t first_model, last_model;
	const char *name;
	uint32_t design; // of its largest cores
	uint32_t uncore;
	const char *libpfm; // libpfm4's name for those cores, if it knows them
	bool server;
	uint8_t first_stepping;
	uint32_t e_cores; // the design that it typically pairs with, if it is hybrid
};

struct event_row {
	const char *name; // NULL ends a table
	uint32_t where;
	uint64_t config;
	const char *help;
	uint64_t extra;
};

struct uncore_row {
	const char *name; // NULL ends the table
	uint32_t where;
	enum pmuscope_unit unit;
	uint64_t config;
	const char *help;
};

// The counters that an event may use. The first row that matches wins.
struct constraint_row {
	uint32_t where; // 0 ends a table
	uint8_t first_code, last_code;
	int16_t umask; // or ANY_UMASK
	uint32_t slots;
};

#define ANY_UMASK (-1)

// See formula.h. The first row that matches wins.
struct formula_row {
	const char *name; // NULL ends the table
	uint32_t where;
	const char *text;
	bool smt_only;
};

// Never NULL: other models get a row without a name.
const struct part *part_find(enum cpu_vendor vendor, uint32_t family, uint32_t model,
			     uint32_t stepping);
// NULL past the last.
const struct part *part_at(size_t index);
const struct design *design_find(uint32_t bit);
uint32_t design_precise_slots(const struct design *design);
struct data_sources data_sources_find(const struct design *design, bool server, uint64_t config);

// Fill in the names and reasons, once the rest is known.
void cpu_describe(struct cpu *cpu);
void machine_set_name(struct machine *machine);

extern const struct event_row portable_events[], intel_events[], amd_events[];
extern const struct uncore_row uncore_events[];
extern const struct constraint_row counter_constraints[], precise_constraints[];
extern const struct formula_row formulas[];
