// SPDX-License-Identifier: GPL-2.0-only
// Names that mean the same on every CPU. Those that perf also has are encoded as it does.
#include "pmu/design.h"

// A row without help shares that of the row above.
const struct event_row portable_events[] = {
	{ "cycles", ANY_INTEL, EVENT(0x3c, 0x00), "Core cycles while not halted" },
	{ "cycles", ANY_AMD, EVENT(0x76, 0x00) },
	{ "instructions", ANY_CPU, EVENT(0xc0, 0x00), "Instructions retired" },
	{ "ref-cycles", ANY_INTEL, EVENT(0x00, 0x03), "Cycles at the base frequency" },
	{ "ref-cycles", ZEN4_ON, EVENT(0x120, 0x01) },
	{ "branches", ANY_INTEL, EVENT(0xc4, 0x00), "Branches retired" },
	{ "branches", ANY_AMD, EVENT(0xc2, 0x00) },
	{ "branch-misses", ANY_INTEL, EVENT(0xc5, 0x00), "Mispredicted branches" },
	{ "branch-misses", ANY_AMD, EVENT(0xc3, 0x00) },
	{ "taken-branches", P_CORES, EVENT(0xc4, 0x20), "Taken branches" },
	{ "taken-branches", GRT_ON, EVENT(0xc4, 0xc0) },
	{ "taken-branches", ANY_AMD, EVENT(0xc4, 0x00) },
	{ "indirect-branches", ICL_ON, EVENT(0xc4, 0x80), "Indirect calls and jumps" },
	{ "indirect-branches", E_CORES, EVENT(0xc4, 0xeb) },
	{ "indirect-branches", ZEN3_ON, EVENT(0xcc, 0x00) },
	{ "indirect-branch-misses", ICL_ON, EVENT(0xc5, 0x80),
	  "Mispredicted indirect calls and jumps" },
	{ "indirect-branch-misses", E_CORES, EVENT(0xc5, 0xeb) },
	{ "indirect-branch-misses", ANY_ZEN, EVENT(0xca, 0x00) },
	{ "cache-references", ANY_INTEL, EVENT(0x2e, 0x4f), "Requests to the last-level cache" },
	{ "cache-references", ANY_ZEN, EVENT(0x60, 0xff), "Requests to the L2 cache" },
	{ "cache-misses", ANY_INTEL, EVENT(0x2e, 0x41), "Misses in the last-level cache" },
	{ "cache-misses", ANY_ZEN, EVENT(0x64, 0x09), "Demand misses in the L2 cache" },
	{ "mem-loads", P_CORES | E_CORES, EVENT(0xd0, 0x81),
	  "Loads; samples have their address, latency and source" },
	{ "mem-loads", ANY_ZEN, EVENT(0x29, 0x01) },
	{ "mem-stores", P_CORES | E_CORES, EVENT(0xd0, 0x82),
	  "Stores; samples have their address" },
	{ "mem-stores", ANY_ZEN, EVENT(0x29, 0x02) },
	{ 0 },
};
