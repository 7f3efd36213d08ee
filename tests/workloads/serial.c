// SPDX-License-Identifier: GPL-2.0-only
/* Bound by a dependency chain: an iteration does 4 FP adds and 4 multiplies, into one sum. */
#include "workload.h"

NAMED static double serial_loop(uint64_t count, double x)
{
	double sum = 0;

	do {
		sum = sum * x + 1;
		sum = sum * x + 2;
		sum = sum * x + 3;
		sum = sum * x + 4;
	} while (--count);
	return sum;
}

int main(int argc, char **argv)
{
	return serial_loop(iterations(argc, argv), 0.5) < 0;
}
