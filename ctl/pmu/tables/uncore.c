// SPDX-License-Identifier: GPL-2.0-only
// Events of the units that a socket's or a CCX's cores share.
#include "pmu/design.h"

#define WIDE_EVENT(code, umask) (EVENT(code, (umask)&0xff) | (uint64_t)((umask) >> 8) << 32)
#define CHANNEL(n)                                                       \
	"dram_channel_data_controller_" #n, ZEN1_TO_3, PMUSCOPE_UNIT_DF, \
		EVENT(0x07 + 0x40 * (n), 0x38), "Cache lines moved on DRAM channel " #n

const struct uncore_row uncore_events[] = {
	{ "energy-pkg", ANY_CPU, PMUSCOPE_UNIT_ENERGY, PMUSCOPE_ENERGY_PACKAGE,
	  "Energy used by the package, in joules" },
	{ "energy-cores", ANY_INTEL, PMUSCOPE_UNIT_ENERGY, PMUSCOPE_ENERGY_CORES,
	  "Energy used by the cores, in joules" },
	{ "energy-ram", ANY_INTEL, PMUSCOPE_UNIT_ENERGY, PMUSCOPE_ENERGY_DRAM,
	  "Energy used by DRAM, in joules" },

	{ "unc_cbo_cache_lookup.any_mesi", CBOX, PMUSCOPE_UNIT_CBOX, EVENT(0x34, 0x8f),
	  "Lookups in the last-level cache" },
	{ "unc_cbo_cache_lookup.any_i", CBOX, PMUSCOPE_UNIT_CBOX, EVENT(0x34, 0x88),
	  "Lookups that missed the last-level cache" },
	{ "unc_arb_trk_requests.all", ARB, PMUSCOPE_UNIT_ARB, EVENT(0x81, 0x01),
	  "Requests on their way to memory" },
	{ "unc_arb_coh_trk_requests.all", ARB, PMUSCOPE_UNIT_ARB, EVENT(0x84, 0x01),
	  "Coherent requests from devices" },
	{ "unc_cha_requests.reads", CHA, PMUSCOPE_UNIT_CHA, EVENT(0x50, 0x03),
	  "Reads that reached a home agent" },
	{ "unc_cha_requests.writes", CHA, PMUSCOPE_UNIT_CHA, EVENT(0x50, 0x0c),
	  "Writes that reached a home agent" },
	{ "unc_cha_tor_inserts.ia", CHA_WIDE_UMASK, PMUSCOPE_UNIT_CHA, WIDE_EVENT(0x35, 0xc001ff01),
	  "Requests from cores to the last-level cache" },
	{ "unc_cha_tor_inserts.ia_miss", CHA_WIDE_UMASK, PMUSCOPE_UNIT_CHA,
	  WIDE_EVENT(0x35, 0xc001fe01), "Requests from cores that missed the last-level cache" },

	{ "l3_lookup_state.all_l3_req_typs", ZEN1_TO_3, PMUSCOPE_UNIT_L3, EVENT(0x04, 0xff),
	  "Lookups in L3" },
	{ "l3_lookup_state.all_coherent_accesses_to_l3", ZEN4_ON, PMUSCOPE_UNIT_L3,
	  EVENT(0x04, 0xff), "Lookups in L3" },
	{ "l3_misses", ZEN1_TO_3, PMUSCOPE_UNIT_L3, EVENT(0x04, 0x01), "Lookups that missed L3" },
	{ "l3_lookup_state.l3_miss", ZEN4_ON, PMUSCOPE_UNIT_L3, EVENT(0x04, 0x01),
	  "Lookups that missed L3" },
	{ CHANNEL(0) },
	{ CHANNEL(1) },
	{ CHANNEL(2) },
	{ CHANNEL(3) },
	{ CHANNEL(4) },
	{ CHANNEL(5) },
	{ CHANNEL(6) },
	{ CHANNEL(7) },
	{ "umc_cas_cmd.all", ZEN4_ON, PMUSCOPE_UNIT_UMC, EVENT(0x0a, 0x00),
	  "Cache lines read from or written to DRAM" },
	{ "umc_cas_cmd.rd", ZEN4_ON, PMUSCOPE_UNIT_UMC, EVENT(0x0a, 0x01),
	  "Cache lines read from DRAM" },
	{ "umc_cas_cmd.wr", ZEN4_ON, PMUSCOPE_UNIT_UMC, EVENT(0x0a, 0x02),
	  "Cache lines written to DRAM" },
	{ 0 },
};
