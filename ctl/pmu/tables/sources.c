// SPDX-License-Identifier: GPL-2.0-only
// What the data-source code of a PEBS record means on each design.
#include "pmu/design.h"

// Levels that older <linux/perf_event.h> lack.
#define LEVEL_L2_BUFFER (UINT64_C(5) << PERF_MEM_LVLNUM_SHIFT)
#define LEVEL_SIDE_CACHE (UINT64_C(6) << PERF_MEM_LVLNUM_SHIFT)

#define FOUND PERF_MEM_S(LVL, HIT)
#define LEVEL(level) (FOUND | PERF_MEM_S(LVLNUM, level))
// Readers of the older field, which has a bit for each level, need it too.
#define BOTH(level) (LEVEL(level) | PERF_MEM_S(LVL, level))
#define LOCAL_RAM (LEVEL(RAM) | PERF_MEM_S(LVL, LOC_RAM))
#define FAR PERF_MEM_S(REMOTE, REMOTE)
#define REMOTE_RAM (LEVEL(RAM) | PERF_MEM_S(LVL, REM_RAM1) | FAR)
#define REMOTE_CACHE (LEVEL(ANY_CACHE) | PERF_MEM_S(LVL, REM_CCE1) | FAR)
#define PAST_L3 (PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVLNUM, L3))
#define DEVICE (FOUND | PERF_MEM_S(LVL, IO) | PERF_MEM_S(LVLNUM, NA))
#define UNCACHED (FOUND | PERF_MEM_S(LVL, UNC) | PERF_MEM_S(LVLNUM, NA))
#define UNKNOWN (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))

// What other cores' caches answered.
#define UNASKED PERF_MEM_S(SNOOP, NONE)
#define ABSENT PERF_MEM_S(SNOOP, MISS)
#define CLEAN PERF_MEM_S(SNOOP, HIT)
#define MODIFIED PERF_MEM_S(SNOOP, HITM)
#define FORWARDED PERF_MEM_S(SNOOPX, FWD)
#define UNSAID PERF_MEM_S(SNOOP, NA)

#define READ PERF_MEM_S(OP, LOAD)
#define WRITE PERF_MEM_S(OP, STORE)

// Each list is written once, and becomes a table for loads and another for stores.
#define NEAR(X)                                                                                    \
	X(PAST_L3 | UNSAID), X(BOTH(L1) | UNASKED), X(BOTH(LFB) | UNASKED), X(BOTH(L2) | UNASKED), \
		X(BOTH(L3) | UNASKED)
#define SNOOPED(X) X(BOTH(L3) | ABSENT), X(BOTH(L3) | CLEAN), X(BOTH(L3) | MODIFIED)
#define DEVICES(X) X(DEVICE | UNASKED), X(UNCACHED | UNASKED)

#define HASWELL(X)                                                                            \
	NEAR(X), SNOOPED(X), X(REMOTE_CACHE | CLEAN), X(REMOTE_CACHE | MODIFIED),             \
		X(LOCAL_RAM | CLEAN), X(REMOTE_RAM | CLEAN), X(LOCAL_RAM | UNASKED | ABSENT), \
		X(REMOTE_RAM | UNASKED | ABSENT), DEVICES(X)
#define SKYLAKE(X, beyond)                                                                  \
	NEAR(X), SNOOPED(X), X(LEVEL(beyond) | CLEAN), X(LEVEL(beyond) | FAR | CLEAN),      \
		X(LOCAL_RAM | CLEAN), X(REMOTE_RAM | UNASKED), X(REMOTE_CACHE | FORWARDED), \
		X(REMOTE_CACHE | MODIFIED), DEVICES(X)
#define CLIENT(X) SKYLAKE(X, L4)
#define SERVER(X) SKYLAKE(X, PMEM)
#define GRACEMONT(X)                                                                       \
	NEAR(X), X(BOTH(L3) | CLEAN), X(BOTH(L3) | MODIFIED), X(BOTH(L3) | MODIFIED),      \
		X(BOTH(L3) | FORWARDED), X(REMOTE_CACHE | MODIFIED), X(LOCAL_RAM | CLEAN), \
		X(REMOTE_RAM | CLEAN), X(LOCAL_RAM | UNASKED | ABSENT),                    \
		X(REMOTE_RAM | UNASKED | ABSENT), DEVICES(X)
#define CRESTMONT(X)                                                                          \
	NEAR(X), X(BOTH(L3) | ABSENT), X(BOTH(L3) | CLEAN), X(BOTH(L3) | FORWARDED),          \
		X(BOTH(L3) | MODIFIED), X(REMOTE_CACHE | MODIFIED), X(LOCAL_RAM | UNASKED),   \
		X(REMOTE_RAM | UNASKED), X(REMOTE_RAM | FORWARDED), X(REMOTE_RAM | MODIFIED), \
		DEVICES(X)
#define LION_COVE(X)                                                                               \
	X(PAST_L3 | UNSAID), X(BOTH(L1) | UNASKED), X(BOTH(L1) | UNASKED), X(BOTH(LFB) | UNASKED), \
		X(UNKNOWN), X(BOTH(L2) | UNASKED), X(FOUND | LEVEL_L2_BUFFER | UNASKED),           \
		X(UNKNOWN), X(BOTH(L3) | UNASKED), X(UNKNOWN), X(UNKNOWN), X(UNKNOWN),             \
		X(BOTH(L3) | FORWARDED), X(BOTH(L3) | MODIFIED), X(UNKNOWN),                       \
		X(PAST_L3 | MODIFIED), X(FOUND | LEVEL_SIDE_CACHE | UNASKED),                      \
		X(LOCAL_RAM | UNASKED)

#define AS_LOAD(source) (READ | (source))
#define AS_STORE(source) (WRITE | (source))
#define TABLES(list)           \
	{ list(AS_LOAD) },     \
	{                      \
		list(AS_STORE) \
	}

static const struct {
	uint32_t where;
	bool server_only;
	size_t count;
	uint64_t loads[PMUSCOPE_MAX_DATA_SOURCES], stores[PMUSCOPE_MAX_DATA_SOURCES];
} timed[] = {
	{ HSW | BDW, false, 16, TABLES(HASWELL) },
	{ SKL | ICL | GLC | RWC, true, 16, TABLES(SERVER) },
	{ SKL | ICL | GLC | RWC, false, 16, TABLES(CLIENT) },
	{ LNC, false, 32, TABLES(LION_COVE) },
	{ GRT, false, 16, TABLES(GRACEMONT) },
	{ CMT | SKT, false, 16, TABLES(CRESTMONT) },
};

// Events that time nothing tell only whether a store hit L1, and for a load not even that.
static struct data_sources untimed(const struct design *design, uint64_t config)
{
	static const uint64_t load[] = { READ | UNKNOWN | UNSAID };
	static const uint64_t store[] = { WRITE | UNKNOWN | UNSAID };
	static const uint64_t store_in_l1[] = {
		WRITE | UNSAID | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1) |
			PERF_MEM_S(LVLNUM, L1),
		WRITE | UNSAID | BOTH(L1),
	};
	uint8_t code = config, kinds = config >> 8 & 0x03;

	if (code < 0xd0 || code > 0xd4)
		return (struct data_sources){ 0 };
	if (code != 0xd0 || kinds == 0x01)
		return (struct data_sources){ load, 1 };
	if (kinds != 0x02)
		return (struct data_sources){ 0 };
	if (design->bit & P_CORES)
		return (struct data_sources){ store_in_l1, 2 };
	return (struct data_sources){ store, 1 };
}

struct data_sources data_sources_find(const struct design *design, bool server, uint64_t config)
{
	bool loads = config == design->load_sampler;
	bool stores = config == design->store_sampler && (design->bit & (GLC_ON | GRT_ON));

	for (size_t i = 0; (loads || stores) && i < ARRAY_SIZE(timed); i++) {
		if ((timed[i].where & design->bit) && (server || !timed[i].server_only))
			return (struct data_sources){ loads ? timed[i].loads : timed[i].stores,
						      timed[i].count };
	}
	return untimed(design, config);
}
