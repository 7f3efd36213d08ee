// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table of processors. Signatures and CPUID leaves are those of the real part named beside
 * each, from InstLatx64's public dumps.
 */
#include "parts.h"

#include "cache.h"

#include <stdlib.h>
#include <string.h>

#define ARCHITECTURAL_LBR_LEAF(eax) \
	{                           \
		0x1c, eax, 7, 7, 0  \
	}

#define GOLDEN_COVE                                                                         \
	.events = &golden_cove_events, .sources = &core_sources, .width = 6, .counters = 8, \
	.fixed_counters = 4, .metrics = 8, .offcore_bits = LOW_BITS(38),                    \
	.frontend_bits = 0x7fff1f, .split_latency = true

static const struct data_sources core_sources = { { 0x2, 0x1, 0x3, 0x4, 0x6, 0x7, 0xa }, 4, 5 };
static const struct data_sources atom_sources = { { 0x2, 0x1, 0x3, 0x4, 0x5, 0x6, 0xa }, 5, 4 };
static const struct data_sources lion_cove_sources = { { 0x3, 0x1, 0x5, 0x8, 0xc, 0xd, 0x11 },
						       10,
						       11 };

static const struct part parts[] = {
	{
		.name = "haswell", /* GenuineIntel00306C3_Haswell2 */
		.signature = 0x306c3,
		.capabilities = 0x32c4,
		.lbr = LBR_FLAGS_IN_FROM,
		.lbr_depth = 16,
		.uncore = &haswell_uncore,
		.core = { .events = &haswell_events,
			  .timings = &haswell_timings,
			  .sources = &core_sources,
			  .width = 4,
			  .counters = 4,
			  .fixed_counters = 3,
			  .offcore_bits = 0x3fffff8fff,
			  .leaves = { { 0xa, 0x07300403, 0, 0, 0x603 } } },
	},
	{
		.name = "skylake", /* GenuineIntel00406E3_Skylake */
		.signature = 0x406e3,
		.capabilities = 0x33c5,
		.lbr = LBR_INFO,
		.lbr_depth = 32,
		.uncore = &skylake_uncore,
		.core = { .events = &skylake_events,
			  .timings = &skylake_timings,
			  .sources = &core_sources,
			  .width = 4,
			  .counters = 4,
			  .fixed_counters = 3,
			  .offcore_bits = 0x3fffff8fff,
			  .frontend_bits = 0x7fff17,
			  .leaves = { { 0xa, 0x07300404, 0, 0, 0x603 } } },
	},
	{
		.name = "icelake", /* GenuineIntel00706E5_IceLakeY */
		.signature = 0x706e5,
		.capabilities = 0xf4c5,
		.lbr = LBR_INFO,
		.lbr_depth = 32,
		.uncore = &icelake_uncore,
		.core = { .events = &icelake_events,
			  .timings = &sunny_cove_timings,
			  .sources = &core_sources,
			  .width = 5,
			  .counters = 8,
			  .fixed_counters = 4,
			  .metrics = 4,
			  .offcore_bits = 0x3fffffbfff,
			  .frontend_bits = 0x7fff17,
			  .leaves = { { 0xa, 0x08300805, 0, 0xf, 0x8604 } } },
	},
	{
		.name = "sapphirerapids", /* GenuineIntel00806F8_SapphireRapids_05 */
		.signature = 0x806f8,
		.capabilities = 0xf4ff,
		.lbr = LBR_ARCHITECTURAL,
		.lbr_depth = 32,
		.uncore = &server_uncore,
		.core = { GOLDEN_COVE, .timings = &golden_cove_server_timings,
			  .leaves = { { 0xa, 0x08300805, 0, 0xf, 0x8604 },
				      ARCHITECTURAL_LBR_LEAF(0x4000000b) } },
	},
	{
		/* CPUID and PERF_CAPABILITIES show only what both kinds of core have. */
		.name = "alderlake", /* GenuineIntel0090672_AlderLake_01_LC_BC */
		.signature = 0x90672,
		.capabilities = 0x74ff,
		.lbr = LBR_ARCHITECTURAL,
		.lbr_depth = 32,
		.uncore = &alderlake_uncore,
		.core = { GOLDEN_COVE, .timings = &golden_cove_timings,
			  .leaves = { { 0xa, 0x07300605, 0, 7, 0x8603 },
				      { 0x1a, 0x40000001 },
				      ARCHITECTURAL_LBR_LEAF(0x4000000b) } },
		.small_core = { .events = &gracemont_events,
				.timings = &gracemont_timings,
				.width = 5,
				.counters = 6,
				.fixed_counters = 3,
				.offcore_bits = LOW_BITS(38),
				.sources = &atom_sources,
				.split_latency = true,
				.leaves = { { 0xa, 0x07300605, 0, 7, 0x8603 },
					    { 0x1a, 0x20000001 },
					    ARCHITECTURAL_LBR_LEAF(0xc000000b) } },
	},
	{
		/* Its P-cores only. */
		.name = "lunarlake", /* GenuineIntel00B06D1_LunarLake_04 */
		.signature = 0xb06d1,
		.capabilities = 0xf6ff,
		.lbr = LBR_ARCHITECTURAL,
		.lbr_depth = 32,
		.uncore = &no_uncore,
		.core = { .events = &lion_cove_events,
			  .timings = &lion_cove_timings,
			  .sources = &lion_cove_sources,
			  .width = 8,
			  .counters = 10,
			  .fixed_counters = 4,
			  .metrics = 8,
			  .offcore_bits = LOW_BITS(44),
			  .frontend_bits = 0x7fff1f,
			  .split_latency = true,
			  .leaves = { { 0xa, 0x0d300806, 0x280, 7, 0x8603 },
				      { 0x1a, 0x40000003 },
				      { 0x1c, 0x4000000b, 7, 0xf0007 },
				      { 0x23, 0xb, 3 },
				      { 0x23, 0x3ff, 0xf, .subleaf = 1 },
				      { 0x23, 0x1dff, .subleaf = 3 } } },
	},
	{
		.name = "zen2", /* AuthenticAMD0870F10_K17_Matisse_01 */
		.amd = true,
		.signature = 0x870f10,
		.uncore = &zen2_uncore,
		.core = { .events = &zen2_events,
			  .timings = &zen2_timings,
			  .width = 6,
			  .counters = 6,
			  .leaves = { { 0x8000001b, 0x3ff } } },
	},
	{
		.name = "zen3", /* AuthenticAMD0A20F10_K19_Vermeer2 */
		.amd = true,
		.signature = 0xa20f10,
		.uncore = &zen3_uncore,
		.core = { .events = &zen3_events,
			  .timings = &zen3_timings,
			  .width = 6,
			  .counters = 6,
			  .leaves = { { 0x8000001b, 0x3ff } } },
	},
	{
		.name = "zen4", /* AuthenticAMD0A60F12_K19_Raphael_05 */
		.amd = true,
		.signature = 0xa60f12,
		.lbr = LBR_AMD_V2,
		.lbr_depth = 16,
		.uncore = &zen4_uncore,
		.core = { .events = &zen4_events,
			  .timings = &zen4_timings,
			  .width = 6,
			  .counters = 6,
			  .leaves = { { 0x8000001b, 0xbff }, { 0x80000022, 7, 0x84106, 3 } } },
	},
	{
		.name = "zen5", /* AuthenticAMD0B40F40_K20_GraniteRidge_02 */
		.amd = true,
		.signature = 0xb40f40,
		.lbr = LBR_AMD_V2,
		.lbr_depth = 16,
		.uncore = &zen4_uncore,
		.core = { .events = &zen5_events,
			  .timings = &zen5_timings,
			  .width = 8,
			  .counters = 6,
			  .leaves = { { 0x8000001b, 0x81bff }, { 0x80000022, 7, 0x84106, 3 } } },
	},
};

struct config config;

static bool is_word(const char *text, const char *word)
{
	return strcspn(text, " =") == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

static bool parse_word(const char *text)
{
	const char *value = text + strcspn(text, " =");

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (is_word(text, parts[i].name)) {
			config.part = parts[i];
			return true;
		}
	}
	for (size_t i = 0; i < COUNT_OF(quirk_names); i++) {
		if (is_word(text, quirk_names[i])) {
			config.quirks |= FLAG(i);
			return true;
		}
	}
	if (*value == '=' && is_word(text, "cpus"))
		config.cpus = strtoul(value + 1, NULL, 10);
	else if (*value == '=' && is_word(text, "mhz"))
		config.mhz = strtoul(value + 1, NULL, 10);
	else
		return false;
	return true;
}

static void apply_quirks(struct part *part)
{
	if (has_quirk(QUIRK_NO_PMU)) {
		memset(part->core.leaves, 0, sizeof(part->core.leaves));
		part->small_core.events = NULL;
	}
	if (has_quirk(QUIRK_PEBS_FORMAT_5) && BITS_OF(part->capabilities, 8, 4) == 4)
		part->capabilities += 1 << 8;
	for (size_t i = 0; i < MAX_LEAVES; i++) {
		if (has_quirk(QUIRK_NO_LBR_FREEZE) && part->core.leaves[i].leaf == 0x80000022)
			part->core.leaves[i].eax &= ~FLAG(2);
	}
}

bool config_parse(const char *words)
{
	config = (struct config){ 0 };
	for (; *(words += strspn(words, " ")); words += strcspn(words, " ")) {
		if (!parse_word(words))
			return false;
	}
	apply_quirks(&config.part);
	return config.part.name && config.mhz && within(config.cpus, 1, MAX_CPUS);
}

struct cpuid_leaf design_leaf(const struct design *design, u32 leaf, u32 subleaf)
{
	for (size_t i = 0; i < MAX_LEAVES; i++) {
		if (design->leaves[i].leaf == leaf && design->leaves[i].subleaf == subleaf)
			return design->leaves[i];
	}
	return (struct cpuid_leaf){ .leaf = leaf };
}
