// SPDX-License-Identifier: GPL-2.0-only
// The data that timed code runs on.
#include "probe/probe.h"

#include <sys/param.h>

#include "base/table.h"

// Each half is a float between 1 and 2, and so is the whole as a double. No byte is zero.
#define NUMBER UINT64_C(0x3ff191713f919171)
#define NUMBER_NOISE UINT64_C(0x00066e8e006e6e8e)

struct probe probe_copy(const struct probe *probe)
{
	struct probe copy = *probe;

	memset(&copy.steps, 0, sizeof(copy.steps));
	memset(&copy.fills, 0, sizeof(copy.fills));
	vec_for_each(step, &probe->steps)
		vec_push(&copy.steps, *step);
	vec_for_each(fill, &probe->fills)
		vec_push(&copy.fills, *fill);
	return copy;
}

void probe_free(struct probe *probe)
{
	vec_free(&probe->steps);
	vec_free(&probe->fills);
}

static uint64_t word_of(enum pattern pattern, uint64_t noise)
{
	// Those of 8 bytes may be pointers, so they are aligned.
	static const uint64_t small[][2] = {
		{ 0x0303030303030303, 0x0404040404040404 },
		{ 0x00ff00ff00ff00ff, 0x0100010001000100 },
		{ 0x000000ff000000ff, 0x0000010000000100 },
		{ 0x1f0, 0x200 },
	};

	switch (pattern) {
	case PATTERN_ZEROS:
		return 0;
	case PATTERN_NUMBERS:
		return NUMBER | (noise & NUMBER_NOISE);
	case PATTERN_ONES:
		return UINT64_MAX;
	case PATTERN_RANDOM:
		return noise;
	default:
		return (noise & small[pattern - PATTERN_SMALL][0]) |
		       small[pattern - PATTERN_SMALL][1];
	}
}

const uint8_t *pattern_bytes(enum pattern pattern)
{
	static uint64_t words[PATTERNS][PATTERN_BYTES / sizeof(uint64_t)];
	static bool made[PATTERNS];

	for (size_t i = 0; !made[pattern] && i < ARRAY_SIZE(words[0]); i++)
		words[pattern][i] = word_of(pattern, hash_pair(hash_pair(i, 0), 0));
	made[pattern] = true;
	return (const uint8_t *)words[pattern];
}

void probe_fill(const struct probe *probe, uint8_t *scratch)
{
	vec_for_each(fill, &probe->fills) {
		const uint8_t *bytes = pattern_bytes(fill->pattern);
		size_t at = fill->address - SCRATCH_ADDRESS;
		size_t end = MIN(at + fill->size, SCRATCH_BYTES);

		for (size_t size; at < end; at += size) {
			size = MIN(end - at, PATTERN_BYTES - at % PATTERN_BYTES);
			memcpy(scratch + at, bytes + at % PATTERN_BYTES, size);
		}
	}
}
