// SPDX-License-Identifier: GPL-2.0-only
// Every CPU that we know by name. One with a known design of PMU needs only a row here.
#include "pmu/design.h"

#define INTEL(model) VENDOR_INTEL, 6, model, model
#define INTEL_RANGE(first, last) VENDOR_INTEL, 6, first, last
#define AMD(family, first, last) VENDOR_AMD, family, first, last

static const struct part parts[] = {
	{ INTEL(0x3c), "Haswell", HSW, CBOX | ARB, "hsw" },
	{ INTEL_RANGE(0x45, 0x46), "Haswell", HSW, CBOX | ARB, "hsw" },
	{ INTEL(0x3f), "Haswell-EP", HSW, 0, "hsw_ep", .server = true },
	{ INTEL(0x3d), "Broadwell", BDW, CBOX | ARB, "bdw" },
	{ INTEL(0x47), "Broadwell", BDW, CBOX | ARB, "bdw" },
	{ INTEL(0x4f), "Broadwell-EP", BDW, 0, "bdw_ep", .server = true },
	{ INTEL(0x56), "Broadwell-DE", BDW, 0, "bdw_ep", .server = true },
	{ INTEL(0x4e), "Skylake", SKL, CBOX | ARB, "skl" },
	{ INTEL(0x5e), "Skylake", SKL, CBOX | ARB, "skl" },
	{ INTEL(0x8e), "Kaby Lake", SKL, CBOX | ARB, "skl" },
	{ INTEL(0x9e), "Coffee Lake", SKL, CBOX | ARB, "skl", .first_stepping = 10 },
	{ INTEL(0x9e), "Kaby Lake", SKL, CBOX | ARB, "skl" },
	{ INTEL_RANGE(0xa5, 0xa6), "Comet Lake", SKL, CBOX | ARB, "skl" },
	{ INTEL(0x55), "Cascade Lake", SKL, CHA, "clx", .server = true, .first_stepping = 5 },
	{ INTEL(0x55), "Skylake-SP", SKL, CHA, "skx", .server = true },
	{ INTEL_RANGE(0x7d, 0x7e), "Ice Lake", ICL, ARB, "icl" },
	{ INTEL_RANGE(0x8c, 0x8d), "Tiger Lake", ICL, ARB, "icl" },
	{ INTEL(0xa7), "Rocket Lake", ICL, ARB, "icl" },
	{ INTEL(0x6a), "Ice Lake-SP", ICL, CHA | CHA_WIDE_UMASK, "icx", .server = true },
	{ INTEL(0x6c), "Ice Lake-D", ICL, CHA | CHA_WIDE_UMASK, "icx", .server = true },
	{ INTEL(0x8f), "Sapphire Rapids", GLC, CHA | CHA_WIDE_UMASK, "spr", .server = true },
	{ INTEL(0xcf), "Emerald Rapids", GLC, CHA | CHA_WIDE_UMASK, "spr", .server = true },
	{ INTEL_RANGE(0xad, 0xae), "Granite Rapids", RWC, .server = true },
	{ INTEL(0x97), "Alder Lake", GLC, ARB, "spr", .e_cores = GRT },
	{ INTEL(0x9a), "Alder Lake", GLC, ARB, "spr", .e_cores = GRT },
	{ INTEL(0xb7), "Raptor Lake", GLC, ARB, "spr", .e_cores = GRT },
	{ INTEL(0xba), "Raptor Lake", GLC, ARB, "spr", .e_cores = GRT },
	{ INTEL(0xbf), "Raptor Lake", GLC, ARB, "spr", .e_cores = GRT },
	{ INTEL(0xd7), "Bartlett Lake", GLC, 0, "spr" },
	{ INTEL(0xaa), "Meteor Lake", RWC, .e_cores = CMT },
	{ INTEL(0xac), "Meteor Lake", RWC, .e_cores = CMT },
	{ INTEL(0xb5), "Arrow Lake-U", RWC, .e_cores = CMT },
	{ INTEL_RANGE(0xc5, 0xc6), "Arrow Lake", LNC, .e_cores = SKT },
	{ INTEL(0xbd), "Lunar Lake", LNC, .e_cores = SKT },

	{ INTEL(0x86), "Snow Ridge", TNT, 0, "tmt", .server = true },
	{ INTEL(0x96), "Elkhart Lake", TNT, 0, "tmt" },
	{ INTEL(0x9c), "Jasper Lake", TNT, 0, "tmt" },
	{ INTEL(0xbe), "Alder Lake-N", GRT, ARB },
	{ INTEL(0xaf), "Sierra Forest", CMT, .server = true },
	{ INTEL(0xb6), "Grand Ridge", CMT, .server = true },

	{ INTEL(0x2a), "Sandy Bridge", OTHER_INTEL },
	{ INTEL(0x2d), "Sandy Bridge-EP", OTHER_INTEL },
	{ INTEL(0x3a), "Ivy Bridge", OTHER_INTEL },
	{ INTEL(0x3e), "Ivy Bridge-EP", OTHER_INTEL },
	{ INTEL(0x57), "Knights Landing", OTHER_INTEL },
	{ INTEL(0x5c), "Apollo Lake", OTHER_INTEL },
	{ INTEL(0x5f), "Denverton", OTHER_INTEL },
	{ INTEL(0x66), "Cannon Lake", OTHER_INTEL },
	{ INTEL(0x7a), "Gemini Lake", OTHER_INTEL },
	{ INTEL(0x8a), "Lakefield", OTHER_INTEL },
	{ INTEL(0xcc), "Panther Lake", OTHER_INTEL },
	{ INTEL(0xd5), "Wildcat Lake", OTHER_INTEL },

	{ AMD(0x17, 0x00, 0x2f), "Zen 1", ZEN1, 0, "amd64_fam17h_zen1" },
	{ AMD(0x17, 0x50, 0x5f), "Zen 1", ZEN1, 0, "amd64_fam17h_zen1" },
	{ AMD(0x17, 0x30, 0xaf), "Zen 2", ZEN2, 0, "amd64_fam17h_zen2" },
	{ AMD(0x19, 0x10, 0x1f), "Zen 4", ZEN4, 0, "amd64_fam19h_zen4" },
	{ AMD(0x19, 0x00, 0x5f), "Zen 3", ZEN3, 0, "amd64_fam19h_zen3" },
	{ AMD(0x19, 0x60, 0xaf), "Zen 4", ZEN4, 0, "amd64_fam19h_zen4" },
	{ AMD(0x1a, 0x00, 0x2f), "Zen 5", ZEN5 },
	{ AMD(0x1a, 0x40, 0x4f), "Zen 5", ZEN5 },
	{ AMD(0x1a, 0x60, 0x7f), "Zen 5", ZEN5 },
	{ AMD(0x1a, 0xd0, 0xd7), "Zen 5", ZEN5 },
};

const struct part *part_find(enum cpu_vendor vendor, uint32_t family, uint32_t model,
			     uint32_t stepping)
{
	static const struct part others[] = {
		[VENDOR_OTHER] = { .design = OTHER_INTEL },
		[VENDOR_INTEL] = { .design = OTHER_INTEL },
		[VENDOR_AMD] = { .design = OTHER_AMD },
	};

	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		if (part->vendor == vendor && part->family == family &&
		    model >= part->first_model && model <= part->last_model &&
		    stepping >= part->first_stepping)
			return part;
	}
	return &others[vendor];
}

const struct part *part_at(size_t index)
{
	return index < ARRAY_SIZE(parts) ? &parts[index] : NULL;
}
