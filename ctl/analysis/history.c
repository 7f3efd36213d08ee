// SPDX-License-Identifier: GPL-2.0-only
// A table of majority votes, indexed by site and history.
#include "analysis/history.h"

#include <math.h>

#include "base/alloc.h"
#include "base/table.h"

#define SLOTS (1 << 16)
#define MAX_LEAD 15
#define MIN_ANSWERS 100

static const size_t lengths[HISTORY_LENGTHS] = { 2, 6, 12 };

struct history {
	struct vote {
		uint32_t target;
		uint32_t context : 28, lead : 4;
	} votes[SLOTS];
};

struct history *history_new(void)
{
	return allocate(1, sizeof(struct history));
}

static void learn(struct vote *vote, uint32_t target)
{
	if (vote->target == target)
		vote->lead += vote->lead < MAX_LEAD;
	else if (vote->lead)
		vote->lead--;
	else
		vote->target = target;
}

void history_observe(struct history *history, struct history_score *score, uint32_t site,
		     uint32_t target, const struct perf_branch_entry *older, size_t count)
{
	uint64_t hash = site;

	for (size_t i = 0, used = 0; i < HISTORY_LENGTHS && lengths[i] <= count; i++) {
		struct vote *vote;

		for (; used < lengths[i]; used++)
			hash = hash_pair(hash ^ older[used].from, older[used].to);
		vote = &history->votes[hash % SLOTS];
		score->asked[i]++;
		if (vote->context != hash >> 36) {
			*vote = (struct vote){ target, hash >> 36 };
			continue;
		}
		score->answered[i]++;
		score->right[i] += vote->target == target;
		learn(vote, target);
	}
}

double history_predictability(const struct history_score *score)
{
	double best = NAN;

	for (size_t i = 0; i < HISTORY_LENGTHS; i++) {
		// Histories that seldom repeat leave only the commonest, and easiest, to judge by.
		if (score->answered[i] >= MIN_ANSWERS &&
		    4 * score->answered[i] >= 3 * score->asked[i])
			best = fmax(best, (double)score->right[i] / (double)score->answered[i]);
	}
	return best;
}
