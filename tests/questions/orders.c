// SPDX-License-Identifier: GPL-2.0-only
// Two lines that look alike, of which the first takes nearly all the time; and a list walk.
#include "../workloads/workload.h"

#define ORDERS (1 << 16)

struct order {
	long price;
	long quantity;
	struct order *next;
	char customer[104];
} __attribute__((aligned(64)));

static struct order book[ORDERS];
static struct order *by_date[ORDERS];

NAMED static long add_up(struct order **orders, long count)
{
	long prices = 0, quantities = 0;

	for (long i = 0; i < count; i++) {
		prices += orders[i]->price;
		quantities ^= orders[i]->quantity;
	}
	return prices + quantities;
}

NAMED static long walk(const struct order *order)
{
	long total = 0;

	while (order) {
		total += order->price;
		order = order->next;
	}
	return total;
}

int main(int argc, char **argv)
{
	uint64_t rounds = iterations(argc, argv), random = 1;
	long total = 0;

	for (long i = 0; i < ORDERS; i++) {
		long other = (long)((random = next_random(random)) >> 33) % (i + 1);

		by_date[i] = by_date[other];
		by_date[other] = &book[i];
	}
	for (long i = 1; i < ORDERS; i++)
		by_date[i - 1]->next = by_date[i];
	while (rounds--) {
		for (int i = 0; i < 8; i++)
			total += add_up(by_date, ORDERS);
		total += walk(by_date[0]);
	}
	return total != 0;
}
