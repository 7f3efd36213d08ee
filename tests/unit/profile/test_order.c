// SPDX-License-Identifier: GPL-2.0-only
// Merging records by time.
#include "profile/order.h"
#include "unit.h"

struct numbered {
	struct perf_event_header header;
	uint64_t serial;
	char padding[3000];
};

static void records_leave_by_time_and_then_by_arrival(void **state)
{
	uint64_t seed = 3, added = 0, taken = 0, last_time = 0, last_serial = 0;
	struct order order = { 0 };

	for (uint64_t round = 0; round <= 200; round++) {
		const struct ordered_record *record;

		for (int cpu = 0; cpu < 5 && round < 200; cpu++) {
			for (uint64_t time = 100 * round + 1; time < 100 * round + 200;
			     time += random_below(&seed, 30)) {
				struct numbered fresh = {
					{ .size = 16 + random_below(&seed, 3000) }, ++added
				};

				order_add(&order, &fresh.header, time, cpu);
			}
		}
		while ((record = order_take(&order, 100 * round + 100))) {
			uint64_t serial = *(const uint64_t *)(record + 1);

			assert_true(record->time > last_time ||
				    (record->time == last_time && serial > last_serial));
			last_time = record->time;
			last_serial = serial;
			taken++;
		}
		assert_true(order.bytes < 1 << 20);
	}
	assert_int_equal(taken, added);
	order_free(&order);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_leave_by_time_and_then_by_arrival),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
