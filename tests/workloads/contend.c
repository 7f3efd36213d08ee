// SPDX-License-Identifier: GPL-2.0-only
/* False sharing: threads on CPUs 0 and 1 each increment their own half of one cache line. */
#include "workload.h"

#include <pthread.h>
#include <sched.h>

static volatile uint64_t counters[2] __attribute__((aligned(64)));
static uint64_t count;

NAMED static void *contend_loop(void *argument)
{
	uintptr_t cpu = (uintptr_t)argument;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "cannot run on CPU %d", (int)cpu);
	for (uint64_t left = count; left; left--)
		counters[cpu]++;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;

	count = iterations(argc, argv);
	if (pthread_create(&other, NULL, contend_loop, (void *)1))
		errx(1, "cannot start a thread");
	contend_loop(NULL);
	return pthread_join(other, NULL);
}
