// SPDX-License-Identifier: GPL-2.0-only
/* Each part's uncore: register addresses and events. */
#include "uncore.h"

#include "cache.h"

const struct uncore no_uncore = { 0 };

#define LOOKUPS (COUNT_HITS | COUNT_READS)
/* An event code with at least these unit mask bits, and one with exactly these. */
#define WITH_BITS(code, umask) (0xff | (umask) << 8), ((code) | (umask) << 8)
#define EXACTLY(code, umask) 0xffff, ((code) | (umask) << 8)

static const struct uncore_event cbox_events[] = {
	{ WITH_BITS(0x34, 0x86), COUNT_HITS }, /* CACHE_LOOKUP, of any request or of reads */
	{ WITH_BITS(0x34, 0x88), COUNT_READS }, { WITH_BITS(0x34, 0x16), COUNT_HITS },
	{ WITH_BITS(0x34, 0x18), COUNT_READS }, { 0 },
};

static const struct uncore_event arb_events[] = {
	{ EXACTLY(0x81, 0x01), COUNT_READS | COUNT_WRITES }, /* TRK_REQUESTS */
	{ EXACTLY(0x81, 0x02), COUNT_READS },
	{ EXACTLY(0x81, 0x20), COUNT_WRITES },
	{ 0 },
};

static const struct uncore_event clock_events[] = { { 0, 0, COUNT_CLOCK }, { 0 } };

#define CLIENT_BOX .counter_stride = 1, .bits = 44, .valid = 0x3fd4ffff, .enable = FLAG(22)
#define CBOX(at, count_at, how_many, stride)                                                \
	{                                                                                   \
		cbox_events, at, count_at, how_many, stride, .counters = 2, .sliced = true, \
							     CLIENT_BOX                     \
	}
#define CLOCK(at)                                                                           \
	{                                                                                   \
		clock_events, at, (at) + 1, .boxes = 1, .counters = 1, .counter_stride = 1, \
					    .bits = 48, .valid = FLAG(22) | FLAG(20),       \
					    .enable = FLAG(22)                              \
	}
#define GLOBAL_ENABLE(at) \
	.global_control = (at), .global_mask = FLAG(29), .global_running = FLAG(29)

/* Linux assumes a CBox for each core. Here, those beyond the cache's slices count nothing. */
#define OLD_CLIENT                                                                      \
	.units = { CBOX(0x700, 0x706, MAX_BOXES, 0x10),                                 \
		   { arb_events, 0x3b2, 0x3b0, .boxes = 1, .counters = 2, CLIENT_BOX }, \
		   CLOCK(0x394) },                                                      \
	.box_count = 0x396, .box_count_value = L3_SLICES + 1

const struct uncore haswell_uncore = { OLD_CLIENT, GLOBAL_ENABLE(0x391) };
const struct uncore skylake_uncore = { OLD_CLIENT, GLOBAL_ENABLE(0xe01) };

const struct uncore icelake_uncore = {
	.units = { CBOX(0x700, 0x702, L3_SLICES, 8),
		   { arb_events, 0x3b3, 0x3b1, .boxes = 1, .counters = 1, CLIENT_BOX },
		   CLOCK(0x394) },
	.global_control = 0xe01, /* which Linux leaves alone, so it cannot gate the counters */
	.box_count = 0x396,
	.box_count_value = L3_SLICES,
};

const struct uncore alderlake_uncore = {
	.units = { CBOX(0x2000, 0x2002, L3_SLICES, 8),
		   { arb_events, 0x2fd0, 0x2fd2, 2, 8, .counters = 2, .sliced = true, CLIENT_BOX },
		   CLOCK(0x2fde) },
	GLOBAL_ENABLE(0x2ff0),
	.box_count = 0x396,
	.box_count_value = L3_SLICES,
};

/* The upper half of a CHA's unit mask filters by request, which the model does not tell apart. */
static const struct uncore_event cha_events[] = {
	{ 0xff, 0x01, COUNT_CLOCK },
	{ EXACTLY(0x34, 0xff), LOOKUPS }, /* LLC_LOOKUP */
	{ EXACTLY(0x34, 0x01), COUNT_READS },
	{ FLAG(32) | 0x1ff, FLAG(32) | 0x135, COUNT_HITS }, /* TOR_INSERTS */
	{ FLAG(33) | 0x1ff, FLAG(33) | 0x135, COUNT_READS },
	{ WITH_BITS(0x50, 0x01), COUNT_READS }, /* REQUESTS */
	{ WITH_BITS(0x50, 0x04), COUNT_WRITES },
	{ WITH_BITS(0x59, 0x01), COUNT_READS },	 /* IMC_READS_COUNT */
	{ WITH_BITS(0x5b, 0x01), COUNT_WRITES }, /* IMC_WRITES_COUNT */
	{ 0 },
};

const struct uncore server_uncore = {
	.units = { { cha_events, 0x2002, 0x2008, L3_SLICES, 0x10, .counters = 4,
		     .counter_stride = 1, .bits = 48, .sliced = true, .valid = LOW_BITS(58),
		     .box_control = 0x2000 } },
	.global_control = 0x2ff0,
	.global_mask = FLAG(0), /* freezes every box */
	.box_count = 0x2ffe,
	.box_count_value = L3_SLICES,
};

static const struct uncore_event l3_events[] = {
	{ WITH_BITS(0x04, 0x01), COUNT_READS }, /* l3_lookup_state */
	{ WITH_BITS(0x04, 0xfe), COUNT_HITS },
	{ WITH_BITS(0x01, 0x80), LOOKUPS },	/* l3_request_g1 */
	{ WITH_BITS(0x06, 0x01), COUNT_READS }, /* l3_comb_clstr_state */
	{ 0 },
};

/* Two memory channels; the others' events count nothing. */
#define FABRIC_EVENT (0x3fULL << 32 | 0xf00ffff)
static const struct uncore_event old_fabric_events[] = {
	{ FABRIC_EVENT, 0x3807, COUNT_READS | COUNT_WRITES, FLAG(0) },
	{ FABRIC_EVENT, 0x3847, COUNT_READS | COUNT_WRITES, FLAG(1) },
	{ 0 },
};

static const struct uncore_event fabric_events[] = {
	{ FABRIC_EVENT, 0x700fe1f, COUNT_READS, FLAG(0) },
	{ FABRIC_EVENT, 0x700fe5f, COUNT_READS, FLAG(1) },
	{ FABRIC_EVENT, 0x700ff1f, COUNT_WRITES, FLAG(0) },
	{ FABRIC_EVENT, 0x700ff5f, COUNT_WRITES, FLAG(1) },
	{ 0 },
};

/* Bit 8 leaves writes out, and bit 9 reads. */
static const struct uncore_event umc_events[] = {
	{ 0xff, 0x00, COUNT_CLOCK },
	{ 0x2ff, 0x0a, COUNT_READS }, /* umc_cas_cmd */
	{ 0x1ff, 0x0a, COUNT_WRITES },
	{ 0 },
};

#define AMD_UNIT(events, at, how_many) \
	events, at, (at) + 1, .counters = (how_many), .counter_stride = 2, .bits = 48
/* The L3 counts only with every slice and thread selected. */
#define L3(everything)                                                                \
	{                                                                             \
		AMD_UNIT(l3_events, 0xc0010230, 6), .boxes = 1, .valid = UINT64_MAX,  \
						    .enable = FLAG(22) | (everything) \
	}
#define FABRIC(events, how_many)                                                         \
	{                                                                                \
		AMD_UNIT(events, 0xc0010240, how_many), .boxes = 1, .valid = UINT64_MAX, \
							.enable = FLAG(22)               \
	}
#define ZEN3_L3 L3(3ULL << 46 | 3ULL << 56)

const struct uncore zen2_uncore = {
	.units = { L3(0xfULL << 48 | 0xffULL << 56), FABRIC(old_fabric_events, 4) },
};
const struct uncore zen3_uncore = { .units = { ZEN3_L3, FABRIC(old_fabric_events, 4) } };
const struct uncore zen4_uncore = {
	.units = { ZEN3_L3,
		   FABRIC(fabric_events, 16),
		   { AMD_UNIT(umc_events, 0xc0010800, 4), .boxes = 2, .box_stride = 8,
		     .sliced = true, .saturates = true, .valid = FLAG(31) | LOW_BITS(10),
		     .enable = FLAG(31) } },
};
