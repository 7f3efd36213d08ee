// SPDX-License-Identifier: GPL-2.0-only
// Estimates how often something happened from the samples that saw it, each of which stands for
// many events. The number of such samples is taken to follow Poisson's law.
#pragma once

#include <math.h>

// Standard errors to either side of a 95% interval.
#define Z_95 1.96

// Of some samples. All zeros is empty.
struct weights {
	double sum, squares;
};

struct total {
	double sum, variance;
	double unit; // what one more sample would have added; 0 where no sample could have seen it
};

struct spread {
	double value, low, high; // with 95% confidence
};

static inline void weights_add(struct weights *weights, double weight)
{
	weights->sum += weight;
	weights->squares += weight * weight;
}

// Periods vary, and this is the one that the average event was sampled at.
static inline double weights_unit(struct weights weights)
{
	return weights.sum > 0 ? weights.squares / weights.sum : 0;
}

// How many samples of equal weight they are worth.
static inline double weights_samples(struct weights weights)
{
	return weights.sum > 0 ? weights.sum * weights.sum / weights.squares : 0;
}

static inline double total_samples(struct total total)
{
	return total.variance > 0 ? total.sum * total.sum / total.variance : 0;
}

// `usual_unit` is for when there is no sample to tell it by.
struct total total_of(struct weights seen, double usual_unit);
// From samples of one weight.
static inline struct total total_from(double sum, double unit)
{
	return (struct total){ sum, sum * unit, unit };
}

struct total total_scale(struct total total, double factor);
// Of two separate things.
struct total total_add(struct total a, struct total b);
// Of one thing, from two separate sets of samples.
struct total total_pool(struct total a, struct total b);
// The ends of the 95% interval.
double total_low(struct total total);
double total_high(struct total total);
struct spread total_spread(struct total total);
