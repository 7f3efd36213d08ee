// SPDX-License-Identifier: GPL-2.0-only
// Each design of PMU, and the counters that its events may use. A misplaced event does not fault:
// it counts something else.
#include "pmu/design.h"

#define OLD_P_CORE .offcore = { 0x01b7, 0x01bb }, .load_sampler = 0x01cd, .store_sampler = 0x82d0
#define NEW_P_CORE .offcore = { 0x012a, 0x012b }, .load_sampler = 0x01cd, .store_sampler = 0x02cd
#define NEW_E_CORE .offcore = { 0x01b7, 0x02b7 }, .load_sampler = 0x05d0, .store_sampler = 0x06d0

#define INTEL_SLOTS(general, fixed, metrics) \
	((general) | (fixed) << PMUSCOPE_SLOT_FIXED | (metrics##U) << PMUSCOPE_SLOT_METRIC)

static const struct design designs[] = {
	{ "Haswell", HSW, INTEL_SLOTS(0x0f, 0x07, 0), .branch_depth = 16, OLD_P_CORE },
	{ "Broadwell", BDW, INTEL_SLOTS(0x0f, 0x07, 0), .branch_depth = 16, OLD_P_CORE },
	{ "Skylake", SKL, INTEL_SLOTS(0x0f, 0x07, 0), .branch_depth = 32, OLD_P_CORE },
	{ "Sunny Cove", ICL, INTEL_SLOTS(0xff, 0x0f, 0x0f), .branch_depth = 32, OLD_P_CORE },
	{ "Golden Cove", GLC, INTEL_SLOTS(0xff, 0x0f, 0xff), .branch_depth = 32,
	  .least_biased = 0x1, NEW_P_CORE },
	{ "Redwood Cove", RWC, INTEL_SLOTS(0xff, 0x0f, 0xff), .branch_depth = 32,
	  .least_biased = 0x1, NEW_P_CORE },
	{ "Lion Cove", LNC, INTEL_SLOTS(0x3ff, 0x0f, 0xff), .branch_depth = 32, .least_biased = 0x1,
	  NEW_P_CORE },
	// It times no loads, so its samples have only their address.
	{ "Tremont", TNT, INTEL_SLOTS(0x0f, 0x07, 0), .branch_depth = 32, .least_biased = 0x1,
	  .offcore = { 0x01b7, 0x02b7 }, .load_sampler = 0x81d0, .store_sampler = 0x82d0 },
	{ "Gracemont", GRT, INTEL_SLOTS(0x3f, 0x07, 0), .branch_depth = 32, .least_biased = 0x1,
	  NEW_E_CORE },
	{ "Crestmont", CMT, INTEL_SLOTS(0xff, 0x07, 0), .branch_depth = 32, .least_biased = 0x3,
	  NEW_E_CORE },
	{ "Skymont", SKT, INTEL_SLOTS(0xff, 0x77, 0), .branch_depth = 32, .least_biased = 0x3,
	  NEW_E_CORE },
	{ "Zen 1", ZEN1, 0x3f },
	{ "Zen 2", ZEN2, 0x3f | IBS_SLOT },
	{ "Zen 3", ZEN3, 0x3f | IBS_SLOT },
	{ "Zen 4", ZEN4, 0x3f | IBS_SLOT, .branch_depth = 16 },
	{ "Zen 5", ZEN5, 0x3f | IBS_SLOT, .branch_depth = 16 },
	{ "architectural", OTHER_INTEL, INTEL_SLOTS(0x0f, 0x07, 0) },
	{ "architectural", OTHER_AMD, 0x3f },
};

const struct design *design_find(uint32_t bit)
{
	for (size_t i = 0; i < ARRAY_SIZE(designs); i++) {
		if (designs[i].bit == bit)
			return &designs[i];
	}
	abort();
}

uint32_t design_precise_slots(const struct design *design)
{
	if (design->bit & HSW_TO_SKL)
		return 0x0f;
	return design->bit & (ICL_ON | E_CORES) ? ~METRIC_SLOTS : IBS_SLOT;
}

#define ONE(code, umask) code, code, umask
#define CODE(code) code, code, ANY_UMASK
#define CODES(first, last) first, last, ANY_UMASK

const struct constraint_row counter_constraints[] = {
	// Code 0 is no selector: it names a counter with an event of its own.
	{ ICL_ON | E_CORES, ONE(0x00, 0x01), FIXED_SLOT(0) },
	{ ANY_INTEL, ONE(0x00, 0x03), FIXED_SLOT(2) },
	{ ICL_ON, ONE(0x00, 0x04), FIXED_SLOT(3) },
	{ SKT, ONE(0x00, 0x05), FIXED_SLOT(4) },
	{ SKT, ONE(0x00, 0x06), FIXED_SLOT(5) },
	{ SKT, ONE(0x00, 0x07), FIXED_SLOT(6) },
	{ ICL_ON, ONE(0x00, 0x80), METRIC_SLOT(0) },
	{ ICL_ON, ONE(0x00, 0x81), METRIC_SLOT(1) },
	{ ICL_ON, ONE(0x00, 0x82), METRIC_SLOT(2) },
	{ ICL_ON, ONE(0x00, 0x83), METRIC_SLOT(3) },
	{ GLC_ON, ONE(0x00, 0x84), METRIC_SLOT(4) },
	{ GLC_ON, ONE(0x00, 0x85), METRIC_SLOT(5) },
	{ GLC_ON, ONE(0x00, 0x86), METRIC_SLOT(6) },
	{ GLC_ON, ONE(0x00, 0x87), METRIC_SLOT(7) },
	{ ANY_INTEL, CODE(0x00), 0 },

	{ ANY_INTEL, ONE(0xc0, 0x00), GENERAL_SLOTS | FIXED_SLOT(0) },
	{ ANY_INTEL, ONE(0x3c, 0x00), GENERAL_SLOTS | FIXED_SLOT(1) },
	{ SKT, ONE(0x73, 0x00), GENERAL_SLOTS | FIXED_SLOT(4) },
	{ SKT, ONE(0x9c, 0x01), GENERAL_SLOTS | FIXED_SLOT(5) },
	{ SKT, ONE(0xc2, 0x02), GENERAL_SLOTS | FIXED_SLOT(6) },
	{ ANY_INTEL, CODE(0x2e), GENERAL_SLOTS },
	{ ANY_INTEL, CODE(0x3c), GENERAL_SLOTS },

	{ HSW_TO_SKL, ONE(0xc0, 0x01), 0x02 },
	{ HSW | BDW | LNC, ONE(0x48, 0x01), 0x04 },
	{ HSW | BDW | LNC, ONE(0xa3, 0x08), 0x04 },
	{ HSW | BDW | LNC, ONE(0xa3, 0x0c), 0x04 },
	{ HSW | BDW, CODE(0xa3), 0x0f },
	{ HSW | BDW, CODE(0xcd), 0x08 },
	{ SKL, CODE(0xc6), 0x0f },
	{ SKL, CODE(0xcd), 0x0f },
	{ HSW_TO_SKL, CODE(0xb7), 0x0f },
	{ HSW_TO_SKL, CODE(0xbb), 0x0f },

	{ ICL, ONE(0xc0, 0x01), GENERAL_SLOTS | FIXED_SLOT(0) },
	{ ICL, CODES(0x03, 0x0a), 0x0f },
	{ ICL, CODES(0x1f, 0x28), 0x0f },
	{ ICL, CODE(0x32), 0x0f },
	{ ICL, CODES(0x48, 0x56), 0x0f },
	{ ICL, CODES(0x60, 0x8b), 0x0f },
	{ ICL, CODES(0xa8, 0xb0), 0x0f },
	{ ICL, CODES(0xb7, 0xbd), 0x0f },
	{ ICL, CODES(0xe0, 0xe6), 0x0f },
	{ ICL, CODES(0xef, 0xfe), 0x0f },
	{ ICL | GLC | RWC, ONE(0xa3, 0x04), GENERAL_SLOTS },
	{ ICL | GLC | RWC, ONE(0xa3, 0x10), GENERAL_SLOTS },
	{ ICL | GLC | RWC, ONE(0xa3, 0x14), GENERAL_SLOTS },
	{ ICL | GLC | RWC, CODE(0xa3), 0x0f },

	{ GLC | RWC, CODES(0x01, 0x8f), 0x0f },
	{ GLC | RWC, ONE(0xcd, 0x02), 0x01 },
	{ GLC | RWC, CODE(0xcd), 0xfe },
	{ GLC | RWC, CODE(0xce), 0x01 },
	{ GLC_ON, ONE(0xa4, 0x04), 0x01 },
	{ GLC_ON, ONE(0xa4, 0x08), 0x01 },

	{ LNC, CODE(0x20), 0x0f },
	{ LNC, CODES(0x2a, 0x2b), 0x0f },
	{ LNC, ONE(0x75, 0x01), 0x04 },
	{ LNC, ONE(0xa4, 0x10), 0x08 },
	{ LNC, ONE(0xb1, 0x01), 0x08 },
	{ LNC, ONE(0xcd, 0x01), 0x3fc },
	{ LNC, ONE(0xcd, 0x02), 0x03 },
	{ LNC, CODE(0xe0), 0x0f },

	{ P_CORES, CODES(0xd0, 0xdf), 0x0f },
	{ GRT_ON, ONE(0xd0, 0x05), 0x03 },

	// Of an unknown core's events, only the architectural ones are sure to count everywhere.
	{ OTHER_INTEL, CODES(0xc4, 0xc5), GENERAL_SLOTS },
	{ OTHER_INTEL, CODES(0x01, 0xff), 0x0f },
	{ ANY_CPU, CODES(0x00, 0xff), GENERAL_SLOTS },
	{ 0 },
};

// The further limits of PEBS. An event without a row has no precise samples.
const struct constraint_row precise_constraints[] = {
	{ HSW_TO_SKL, ONE(0xc0, 0x01), 0x0f },
	{ SKL, ONE(0xc0, 0x02), 0x0f },
	{ HSW | BDW, ONE(0xc2, 0x01), 0x0f },
	{ HSW | BDW, ONE(0xc2, 0x02), 0x0f },
	{ HSW_TO_SKL, 0xc4, 0xc5, 0x00, 0 },
	{ HSW_TO_SKL, ONE(0xc4, 0x10), 0 },
	{ HSW | BDW, ONE(0xc4, 0x40), 0 },
	{ HSW_TO_SKL, CODES(0xc4, 0xc5), 0x0f },
	{ SKL, ONE(0xc6, 0x01), 0x0f },
	{ HSW_TO_SKL, 0xc8, 0xc9, 0x04, 0x0f },
	{ HSW_TO_SKL, ONE(0xcd, 0x01), 0x0f },
	{ HSW_TO_SKL, CODES(0xd0, 0xd4), 0x0f },

	{ GLC | RWC, CODE(0xc0), 0xfe },
	{ LNC, CODES(0x2a, 0x2b), 0x01 },
	{ ICL_ON | E_CORES, CODES(0x00, 0xff), ~METRIC_SLOTS },
	{ 0 },
};
