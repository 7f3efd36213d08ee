// SPDX-License-Identifier: GPL-2.0-only
/* A known call stack: main calls outer, which calls middle, which calls inner, which spins. */
#include "workload.h"

NAMED static void brief(void)
{
	__asm__ volatile("");
}

NAMED static void inner(uint64_t count)
{
	brief(); /* has returned, so it belongs in no stack */
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(count));
}

NAMED static void middle(uint64_t count)
{
	inner(count);
	brief();
}

NAMED static void outer(uint64_t count)
{
	middle(count);
	brief();
}

int main(int argc, char **argv)
{
	/* An iteration is about 2,000 instructions. */
	for (uint64_t left = iterations(argc, argv); left; left--)
		outer(1000);
	return 0;
}
