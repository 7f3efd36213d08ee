// SPDX-License-Identifier: GPL-2.0-only
// One indirect call, which reaches usual() 19 times in 20. No compiler can tell without a profile.
#include <inttypes.h>
#include <stdio.h>

#include "../workloads/workload.h"

__attribute__((noinline)) uint64_t usual(uint64_t sum)
{
	return 3 * sum + 1;
}

__attribute__((noinline)) uint64_t rare(uint64_t sum)
{
	return sum >> 1;
}

uint64_t (*handlers[])(uint64_t) = { usual, rare };

__attribute__((noinline)) uint64_t dispatch(uint64_t count)
{
	uint64_t state = 1, sum = 0;

	while (count--) {
		state = next_random(state);
		sum += handlers[state >> 56 < 13](sum);
	}
	return sum;
}

int main(int argc, char **argv)
{
	return printf("%" PRIu64 "\n", dispatch(iterations(argc, argv))) < 0;
}
