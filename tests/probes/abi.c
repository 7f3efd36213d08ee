// SPDX-License-Identifier: GPL-2.0-only
// The promises of pmuscope/netlink.h and ring.h. Run it on CPU 0.
#include "unit.h"

#include <poll.h>

#include "probe.h"

static struct probe probe;
static struct plan_counter *const counter = probe.counters;

static int begin(void **state)
{
	probe_init(&probe);
	return 0;
}

static int end(void **state)
{
	netlink_close(&probe.link);
	close(probe.device);
	return 0;
}

#define assert_refused(change, cause, words)                 \
	do {                                                 \
		probe_reset(&probe);                         \
		change;                                      \
		assert_int_equal(probe_open(&probe), cause); \
		assert_contains(probe.error.text, words);    \
	} while (0)

static void add_counters(size_t count)
{
	for (size_t i = 1; i < count; i++)
		counter[i] = counter[0];
	probe.plan.cores[0].counters.count = count;
}

static void test_bad_counters_are_refused_with_the_cause(void **state)
{
	static const uint64_t sources[3];

	assert_refused(counter->slot = 15, EOPNOTSUPP, "no slot 15");
	assert_refused(counter->slot = 32, ERANGE, "out of range");
	assert_refused(counter->flags = 0, EINVAL, "user or kernel");
	assert_refused(counter->flags |= 1 << 9, EINVAL, "reserved bit");
	assert_refused(counter->sets = 0, ERANGE, "out of range");
	assert_refused(counter->sets = 5, EINVAL, "set 1 has no counter");
	assert_refused(counter->config |= 1 << 22, EINVAL, "0x400000");
	assert_refused(counter->config |= 1ULL << 63, EINVAL, "selector bits");
	assert_refused(counter->extra = 1, EINVAL, "no extra value");
	assert_refused(counter->period = PMUSCOPE_MIN_PERIOD - 1, ERANGE,
		       "period must be from 128");
	assert_refused(counter->period = 1U << 31, ERANGE, "period");
	assert_refused(counter->frequency = PMUSCOPE_MAX_FREQUENCY + 1, ERANGE, "frequency");
	assert_refused((counter->frequency = 10, counter->period = 0), EINVAL, "needs a period");
	assert_refused((counter->sources = sources, counter->source_count = 3), EINVAL,
		       "power of two");
	assert_refused(add_counters(2), EINVAL, "share slot 0");
	assert_refused(add_counters(PMUSCOPE_MAX_COUNTERS + 1), ERANGE, "number of counters");
}

static void test_bad_settings_are_refused_with_the_cause(void **state)
{
	static pid_t nobody = 4000000;
	static struct plan_uncore energy = { PMUSCOPE_UNIT_ENERGY, 77 };

	assert_refused(probe.scope.ring_bytes = 0, EINVAL, "needs a ring");
	assert_refused(probe.scope.ring_bytes = 3 << 14, EINVAL, "power of two");
	assert_refused(probe.scope.ring_bytes = PMUSCOPE_MAX_RING * 2, ERANGE, "ring's size");
	assert_refused(probe.scope.tick_us = 999, ERANGE, "tick");
	assert_refused(probe.scope.budget = PMUSCOPE_MAX_BUDGET + 1, ERANGE, "out of range");
	assert_refused(cpuset_add(&probe.scope.cpus, 700), EINVAL, "no CPU 700");
	assert_refused(probe.scope.cpus.words[0] = 0, EINVAL, "online");
	assert_refused((probe.scope.pids.at = &nobody, probe.scope.pids.count = 1), ESRCH,
		       "4000000");
	assert_refused(probe.scope.on_exec = true, EINVAL, "needs a process");
	assert_refused(probe.plan.fields = 1 << 7, EINVAL, "reserved bit");
	assert_refused(probe.plan.branches = PERF_SAMPLE_BRANCH_ANY, EINVAL,
		       "privilege and a kind");
	assert_refused(probe.plan.core_count = 0, EINVAL, "a plan");
	assert_refused(probe.plan.cores[0].kind = 7, EOPNOTSUPP, "kind 0x7");
	assert_refused((probe.plan.cores[1] = probe.plan.cores[0], probe.plan.core_count = 2),
		       EINVAL, "one plan");
	assert_refused((probe.plan.uncore.at = &energy, probe.plan.uncore.count = 1), EOPNOTSUPP,
		       "energy counter 77");

	probe_reset(&probe);
	mnl_attr_put_u32(probe_request(&probe), PMUSCOPE_OPEN_END, 0);
	assert_int_equal(probe_send(&probe), EINVAL);
	mnl_attr_put_u32(netlink_begin(&probe.link, PMUSCOPE_CMD_START), 1, 0);
	assert_int_equal(probe_send(&probe), EINVAL);
	// None of that left anything behind.
	assert_int_equal(probe_open(&probe), 0);
}

static void test_a_capture_needs_a_fresh_descriptor_of_ours(void **state)
{
	int ours = probe.device;

	probe.device = STDOUT_FILENO;
	assert_int_equal(probe_open(&probe), EBADF);
	probe.device = ours;
	assert_int_equal(probe_open(&probe), 0);
	assert_int_equal(probe_command(&probe, PMUSCOPE_CMD_STOP), 0);
	assert_int_equal(probe_open(&probe), EBADF);
}

static void test_a_capture_is_its_socket_s_alone(void **state)
{
	static struct probe other;
	struct pmuscope_page *page = probe_start(&probe);
	char holder[32];

	probe_init(&other);
	snprintf(holder, sizeof(holder), "PID %d holds", getpid());
	assert_int_equal(probe_open(&other), EBUSY);
	assert_contains(other.error.text, holder);
	assert_int_equal(probe_command(&other, PMUSCOPE_CMD_START), ENOENT);
	assert_int_equal(probe_command(&other, PMUSCOPE_CMD_STOP), ENOENT);
	assert_ptr_equal(probe_map(&probe, other.device, 0), MAP_FAILED);
	assert_int_equal(errno, ENXIO);
	netlink_close(&other.link);
	close(other.device);

	assert_int_equal(page->counts.state & PMUSCOPE_STATE_STOPPED, 0);
	assert_int_equal(probe_command(&probe, PMUSCOPE_CMD_START), EALREADY);
	probe_unmap(&probe, page);
}

static void test_only_whole_rings_of_captured_cpus_map(void **state)
{
	struct pmuscope_page *page = probe_start(&probe);
	size_t size = PMUSCOPE_MAP_SIZE(probe.scope.ring_bytes);
	char *data = (char *)page + PMUSCOPE_PAGE_SIZE;

	assert_ptr_equal(probe_map(&probe, probe.device, 1), MAP_FAILED);
	assert_ptr_equal(probe_map(&probe, probe.device, 100000), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, size + 4096, PROT_READ, MAP_SHARED, probe.device, 0),
			 MAP_FAILED);
	assert_ptr_equal(mmap(NULL, size, PROT_READ, MAP_SHARED, probe.device, 4096), MAP_FAILED);
	assert_ptr_equal(mmap(NULL, size, PROT_READ, MAP_PRIVATE, probe.device, 0), MAP_FAILED);
	spin(1000000);
	assert_int_equal(probe_command(&probe, PMUSCOPE_CMD_STOP), 0);
	assert_true(page->head > 0);
	assert_memory_equal(data, data + probe.scope.ring_bytes, probe.scope.ring_bytes);
	probe_unmap(&probe, page);
}

static void test_a_filling_ring_wakes_its_reader(void **state)
{
	struct pmuscope_page *page = probe_start(&probe);
	struct pollfd device = { .fd = probe.device, .events = POLLIN };

	assert_int_equal(poll(&device, 1, 0), 0);
	while (__atomic_load_n(&page->head, __ATOMIC_ACQUIRE) < probe.scope.ring_bytes / 4)
		spin(100000);
	assert_int_equal(poll(&device, 1, 0), 1);
	page->tail = page->head;
	assert_int_equal(poll(&device, 1, 0), 0);
	probe_unmap(&probe, page);
}

static void test_a_mapping_outlives_its_socket(void **state)
{
	struct pmuscope_page *page = probe_start(&probe);
	struct module_info info;
	uint64_t head;

	spin(1000000);
	end(state);
	head = page->head;
	spin(1000000);
	assert_true(head > 0);
	assert_int_equal(page->head, head);
	assert_true(page->counts.state & PMUSCOPE_STATE_STOPPED);
	assert_true(page->counts.set[0].count[0] >= 2000000);
	assert_int_equal(module_query(&info, &probe.error), 0);
	assert_false(info.busy);
	assert_int_not_equal(system("rmmod pmuscope 2>/dev/null"), 0);
	probe_unmap(&probe, page);
	begin(state);
}

static void test_a_reader_that_scribbles_harms_only_itself(void **state)
{
	uint64_t seed = 1, words = (PMUSCOPE_PAGE_SIZE + probe.scope.ring_bytes) / 8;
	struct pmuscope_page *page;

	counter->period = 5003;
	probe.scope.tick_us = 1000;
	probe.plan.fields = PMUSCOPE_FIELD_CALLCHAIN;
	page = probe_start(&probe);
	for (int i = 0; i < 300000; i++) {
		uint64_t junk = random_below(&seed, UINT64_MAX) >> random_below(&seed, 64);

		((volatile uint64_t *)page)[random_below(&seed, i % 2 ? words : 64)] = junk;
		page->tail = i % 3 ? junk : page->head;
	}
	assert_int_equal(probe_command(&probe, PMUSCOPE_CMD_STOP), 0);
	probe_unmap(&probe, page);

	probe_reset(&probe);
	counter->flags = PMUSCOPE_COUNT_USER;
	page = probe_start(&probe);
	spin(5000000);
	assert_in_range(page->tally.samples, 99, 110);
	probe_unmap(&probe, page);
}

static void test_an_idle_cpu_is_left_asleep(void **state)
{
	struct pmuscope_page *page, *idle;
	uint32_t before;

	counter->period = 0;
	probe.scope.tick_us = 1000;
	cpuset_add(&probe.scope.cpus, 1);
	page = probe_start(&probe);
	idle = probe_map(&probe, probe.device, 1);
	before = idle->sequence;
	while (__atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE) < 2 * 200)
		spin(1000);
	assert_in_range((idle->sequence - before) / 2, 0, 40);
	probe_unmap(&probe, idle);
	probe_unmap(&probe, page);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_bad_counters_are_refused_with_the_cause),
		TEST(test_bad_settings_are_refused_with_the_cause),
		TEST(test_a_capture_needs_a_fresh_descriptor_of_ours),
		TEST(test_a_capture_is_its_socket_s_alone),
		TEST(test_only_whole_rings_of_captured_cpus_map),
		TEST(test_a_filling_ring_wakes_its_reader),
		TEST(test_a_mapping_outlives_its_socket),
		TEST(test_a_reader_that_scribbles_harms_only_itself),
		TEST(test_an_idle_cpu_is_left_asleep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
