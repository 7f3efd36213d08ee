// SPDX-License-Identifier: GPL-2.0-only
// A Wilson interval, on as many independent observations as the spread between clusters is worth.
#include "analysis/rate.h"

#include <math.h>

#define MIN_CLUSTERS 10
#define MAX_MARGIN 0.10

static double effective_size(const struct rate_tally *tally, double p, double clusters)
{
	double spread = tally->hits_squared - 2 * p * tally->product + p * p * tally->all_squared;
	double variance = spread / (tally->all * tally->all) * clusters / (clusters - 1);

	// Few clusters, or one outcome only, show nothing of the spread: count each cluster once.
	if (clusters < MIN_CLUSTERS || p <= 0 || p >= 1)
		return clusters;
	return fmin((double)tally->observations, p * (1 - p) / fmax(variance, 1e-18));
}

static struct rate wilson(double p, double n, double clusters)
{
	double pull = Z_95 * Z_95 / n, centre = (p + pull / 2) / (1 + pull);
	double margin = Z_95 * sqrt((p * (1 - p) + pull / 4) / n) / (1 + pull);

	return (struct rate){ p, p > 0 ? centre - margin : 0, p < 1 ? centre + margin : 1,
			      clusters < MIN_CLUSTERS || margin > MAX_MARGIN };
}

struct rate rate_estimate(const struct rate_tally *tally)
{
	struct rate_tally closed = *tally;
	double p, clusters;

	rate_close_cluster(&closed);
	if (closed.all <= 0)
		return RATE_UNKNOWN;
	p = fmin(closed.hits / closed.all, 1);
	clusters = closed.all * closed.all / closed.all_squared;
	return wilson(p, effective_size(&closed, p, clusters), clusters);
}

struct rate rate_of_part(struct total part, struct total whole)
{
	double n = total_samples(whole);

	return n > 0 ? wilson(fmin(part.sum / whole.sum, 1), n, n) : RATE_UNKNOWN;
}

// Both sets of samples are periodic in one run, so their errors may go together: they add in full.
struct rate rate_of_ratio(struct spread part, struct spread whole, double clusters)
{
	struct rate rate;

	if (!(whole.value > 0))
		return RATE_UNKNOWN;
	rate = (struct rate){ fmin(part.value / whole.value, 1), fmin(part.low / whole.high, 1),
			      fmin(part.high / whole.low, 1) };
	rate.thin = clusters < MIN_CLUSTERS || rate_is_wide(rate);
	return rate;
}

bool rate_is_wide(struct rate rate)
{
	return fmax(rate.high - rate.value, rate.value - rate.low) > MAX_MARGIN;
}
