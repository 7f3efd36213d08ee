// SPDX-License-Identifier: GPL-2.0-only
// The square root of a Poisson count has a standard error of a half, which gives the intervals.
#include "analysis/total.h"

struct total total_of(struct weights seen, double usual_unit)
{
	return (struct total){ seen.sum, seen.squares, weights_unit(seen) ?: usual_unit };
}

struct total total_scale(struct total total, double factor)
{
	return (struct total){ total.sum * factor, total.variance * factor * factor,
			       total.unit * factor };
}

struct total total_add(struct total a, struct total b)
{
	return (struct total){ a.sum + b.sum, a.variance + b.variance, fmax(a.unit, b.unit) };
}

struct total total_pool(struct total a, struct total b)
{
	double unit, sum;

	if (!(a.unit > 0 && b.unit > 0))
		return a.unit > 0 ? a : b;
	unit = 1 / (1 / a.unit + 1 / b.unit);
	sum = unit * (a.sum / a.unit + b.sum / b.unit);
	return total_from(sum, unit);
}

double total_low(struct total total)
{
	double root = total.sum > 0 ? 1 - Z_95 / 2 * sqrt(total.variance) / total.sum : 0;

	return root > 0 ? total.sum * root * root : 0;
}

// As if one more sample had come, which keeps the interval wide enough for few or none.
double total_high(struct total total)
{
	return total.sum + total.unit * (1 + Z_95 * Z_95 / 4) +
	       Z_95 * sqrt(total.variance + total.unit * total.unit);
}

struct spread total_spread(struct total total)
{
	return (struct spread){ total.sum, total_low(total), total_high(total) };
}
