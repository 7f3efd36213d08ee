// SPDX-License-Identifier: GPL-2.0-only
/* Three threads that each sleep while they hold the one mutex, so that they take turns to sleep. */
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;

NAMED static void *append(void *count)
{
	for (uint64_t left = *(uint64_t *)count; left; left--) {
		pthread_mutex_lock(&journal);
		usleep(20000);
		pthread_mutex_unlock(&journal);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t count = iterations(argc, argv);
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, append, &count);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
