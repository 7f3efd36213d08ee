// SPDX-License-Identifier: GPL-2.0-only
/* A thread on each CPU that wakes twice an iteration, and an iteration lasts 100 ms. */
#include "workload.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static uint64_t count;

static void *wake(void *cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET((long)cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	for (uint64_t i = 0; i / 2 < count; i++)
		usleep(50000);
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[CPU_SETSIZE];
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	count = iterations(argc, argv);
	for (long cpu = 0; cpu < cpus; cpu++)
		pthread_create(&threads[cpu], NULL, wake, (void *)cpu);
	for (long cpu = 0; cpu < cpus; cpu++)
		pthread_join(threads[cpu], NULL);
	return 0;
}
