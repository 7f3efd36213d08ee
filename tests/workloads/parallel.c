// SPDX-License-Identifier: GPL-2.0-only
/* The twin of serial.c: the same arithmetic, into four sums that do not wait for each other. */
#include "workload.h"

NAMED static double parallel_loop(uint64_t count, double x)
{
	double a = 0, b = 0, c = 0, d = 0;

	do {
		a = a * x + 1;
		b = b * x + 2;
		c = c * x + 3;
		d = d * x + 4;
		__asm__("" : "+x"(a), "+x"(b), "+x"(c), "+x"(d)); /* keeps them scalar */
	} while (--count);
	return a + b + c + d;
}

int main(int argc, char **argv)
{
	return parallel_loop(iterations(argc, argv), 0.5) < 0;
}
