// SPDX-License-Identifier: GPL-2.0-only
// Keeps a random selection of the addresses. If n of them lie evenly over some bytes, the median
// gap between neighbours is ln 2 / n of those bytes; unlike the distance from the first to the
// last, that is not upset by a few on the stack, or by several arrays that lie far apart.
#include "analysis/touches.h"

#include <math.h>

#define KEPT 64
#define MIN_KEPT 8

void touches_add(struct touches *touches, const struct sample *sample)
{
	enum level level = level_of(sample->data_source);
	uint64_t slot;

	if (sample_is_store(sample) && level != LEVEL_UNKNOWN) {
		touches->stores++;
		touches->missed_stores += level != LEVEL_L1;
	}
	if (!sample->address)
		return;
	// Reservoir sampling, with a hash for its random numbers so that reports repeat.
	slot = touches->seen < KEPT ? touches->seen
				    : hash_pair(touches->seen, 0) % (touches->seen + 1);
	touches->seen++;
	if (slot < KEPT)
		*vec_grow_to(&touches->addresses, slot) = sample->address;
}

void touches_free(struct touches *touches)
{
	vec_free(&touches->addresses);
}

static int ascending(const void *a, const void *b)
{
	return THREE_WAY(*(const uint64_t *)a, *(const uint64_t *)b);
}

double touches_footprint(const struct touches *touches)
{
	size_t count = touches->addresses.count;
	uint64_t gaps[KEPT];

	if (count < MIN_KEPT)
		return 0;
	memcpy(gaps, touches->addresses.at, count * sizeof(*gaps));
	qsort(gaps, count, sizeof(*gaps), ascending);
	for (size_t i = 0; i + 1 < count; i++)
		gaps[i] = gaps[i + 1] - gaps[i];
	qsort(gaps, count - 1, sizeof(*gaps), ascending);
	count = (count - 1) / 2;
	return (double)gaps[count] * (double)touches->addresses.count / M_LN2;
}

double touches_repetition(const struct touches *touches)
{
	double count = (double)touches->addresses.count, same = 0;

	vec_for_each(a, &touches->addresses) {
		vec_for_each(b, &touches->addresses)
			same += a != b && *a == *b;
	}
	return count < MIN_KEPT ? 0 : same / (count * (count - 1));
}
