// SPDX-License-Identifier: GPL-2.0-only
// Two threads that count, in four ways one after the other: each in its own element of an array,
// both in one atomic, both ways in one struct on the heap, and each in a cache line of its own.
#include <atomic>
#include <memory>
#include <sched.h>
#include <thread>

#include "../workloads/workload.h"

struct Worker {
	volatile long hits;
	long misses;
};

struct alignas(64) Queue {
	std::atomic<long> length;
	volatile long pushed, popped;
};

struct alignas(64) Padded {
	volatile long hits;
};

alignas(64) static Worker workers[4];
alignas(64) static std::atomic<long> requests;
static Padded padded[2];

NAMED static void count_hits(int self, uint64_t count)
{
	while (count--)
		workers[self].hits = workers[self].hits + 1;
}

NAMED static void count_requests(uint64_t count)
{
	while (count--)
		requests.fetch_add(1, std::memory_order_relaxed);
}

NAMED static void push(Queue *queue, uint64_t count)
{
	while (count--) {
		queue->pushed = queue->pushed + 1;
		queue->length.fetch_add(1);
	}
}

NAMED static void pop(Queue *queue, uint64_t count)
{
	while (count--) {
		queue->popped = queue->popped + 1;
		queue->length.fetch_sub(1);
	}
}

NAMED static void count_apart(int self, uint64_t count)
{
	while (count--)
		padded[self].hits = padded[self].hits + 1;
}

template <typename Work> static void on_two_cpus(Work work)
{
	// Alone, the first would be done before the second had started.
	pthread_barrier_t both;
	auto pinned = [work, &both](int self) {
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(self, &only);
		if (sched_setaffinity(0, sizeof(only), &only))
			err(1, "cannot run on CPU %d", self);
		pthread_barrier_wait(&both);
		work(self);
	};

	pthread_barrier_init(&both, nullptr, 2);
	std::thread first(pinned, 0), second(pinned, 1);

	first.join();
	second.join();
}

int main(int argc, char **argv)
{
	uint64_t count = iterations(argc > 2 ? 2 : argc, argv);
	// The first way is the quickest, so a second argument may lengthen it.
	uint64_t hits = argc > 2 ? iterations(argc - 1, argv + 1) : count;
	auto queue = std::make_unique<Queue>();

	on_two_cpus([&](int self) { count_hits(self, hits); });
	on_two_cpus([&](int) { count_requests(count); });
	on_two_cpus([&](int self) { (self ? pop : push)(queue.get(), count); });
	on_two_cpus([&](int self) { count_apart(self, count); });
	return 0;
}
