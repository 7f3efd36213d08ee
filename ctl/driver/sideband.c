// SPDX-License-Identifier: GPL-2.0-only
// One event on each CPU hears of every process, and those outside the capture are dropped here.
// Events on the followed tasks themselves would make each of their task switches dearer.
#include "driver/sideband.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	PAGE = 4096,
	RING_BYTES = 128 << 10
};

struct listener {
	int cpu;
	int fd;
	struct perf_event_mmap_page *page;
};

struct arrival {
	uint64_t time;
	size_t at; // words into `unsorted`
};

struct sideband {
	VEC(struct listener) listeners;
	int epoll;
	bool filtered, on_exec, data, kernel;
	struct table family;
	uint64_t lost;
	bool incomplete; // records were missed, so /proc must be read again
	bool delivered;	 // `records` has been handed out
	record_buffer unsorted, records;
	VEC(struct arrival) arrivals;
};

static int watch(int epoll, int fd)
{
	// Edge-triggered, because the event of an offline CPU may stay readable.
	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

static int listen_on(struct sideband *sideband, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER3,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = sideband->data,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 4,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *page;

	if (fd < 0)
		return errno == ENODEV ? 0 : -1; // gone offline since
	page = mmap(NULL, PAGE + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return -1;
	}
	vec_push(&sideband->listeners, (struct listener){ cpu, fd, page });
	return watch(sideband->epoll, fd);
}

static void stop_listening(struct listener *listener)
{
	munmap(listener->page, PAGE + RING_BYTES);
	close(listener->fd);
}

static int listen_everywhere(struct sideband *sideband, struct error *error)
{
	struct cpuset online, heard = { 0 };

	if (cpuset_read(&online, "/sys/devices/system/cpu/online", error))
		return -1;
	vec_for_each(listener, &sideband->listeners)
		cpuset_add(&heard, listener->cpu);
	cpuset_for_each(cpu, &online) {
		if (cpuset_has(&heard, cpu) || !listen_on(sideband, cpu))
			continue;
		if (errno == EACCES || errno == EPERM)
			return fail(
				error,
				"the kernel refuses to name processes and their mappings: %m; use sudo, or with CAP_PERFMON set kernel.perf_event_paranoid to 2");
		return fail(error, "cannot follow processes and their mappings on CPU %d: %m", cpu);
	}
	return 0;
}

struct sideband *sideband_open(const struct plan *plan, const struct session_scope *scope,
			       int epoll, struct error *error)
{
	struct sideband *sideband = allocate(1, sizeof(*sideband));

	sideband->epoll = epoll;
	sideband->filtered = scope->pids.count;
	sideband->on_exec = scope->on_exec;
	sideband->data = plan->fields & PMUSCOPE_FIELD_MEMORY;
	sideband->kernel = plan->branches & PERF_SAMPLE_BRANCH_KERNEL;
	vec_for_each(sampler, &plan->samplers)
		sideband->kernel |= !sampler->attr.exclude_kernel;
	if (listen_everywhere(sideband, error)) {
		sideband_close(sideband);
		return NULL;
	}
	if (scope->on_exec) {
		vec_for_each(pid, &scope->pids)
			table_set(&sideband->family, *pid, 0, 0);
	} else if (sideband->filtered) {
		existing_family(&sideband->family, scope->pids.at, scope->pids.count);
	}
	return sideband;
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	vec_for_each(listener, &sideband->listeners)
		stop_listening(listener);
	table_free(&sideband->family);
	vec_free(&sideband->listeners);
	vec_free(&sideband->unsorted);
	vec_free(&sideband->records);
	vec_free(&sideband->arrivals);
	free(sideband);
}

static struct description description_at(struct sideband *sideband, uint64_t time)
{
	return (struct description){ &sideband->records,
				     { .time = time, .id = plan_sample_id(0) },
				     sideband->data };
}

static void describe_processes(struct sideband *sideband, uint64_t time)
{
	struct description into = description_at(sideband, time);

	existing_processes(&into, sideband->filtered ? &sideband->family : NULL);
}

void sideband_describe_existing(struct sideband *sideband)
{
	struct description into = description_at(sideband, 0);

	if (sideband->kernel)
		existing_kernel(&into);
	if (!sideband->on_exec)
		describe_processes(sideband, 0);
}

static struct record_trailer *trailer_of(uint64_t *record)
{
	return (struct record_trailer *)((char *)record +
					 ((struct perf_event_header *)record)->size) -
	       1;
}

static void collect(struct sideband *sideband, struct perf_event_mmap_page *page,
		    uint64_t before_ns)
{
	const char *ring = (const char *)page + PAGE;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;

	while (tail < head) {
		size_t offset = tail % RING_BYTES, at = sideband->unsorted.count;
		size_t size = ((const struct perf_event_header *)(ring + offset))->size;
		size_t first = MIN(size, RING_BYTES - offset);
		uint64_t *record;

		vec_reserve(&sideband->unsorted, at + size / 8 + 1);
		record = sideband->unsorted.at + at;
		memcpy(mempcpy(record, ring + offset, first), ring, size - first);
		if (trailer_of(record)->time >= before_ns)
			break;
		sideband->unsorted.count += size / 8;
		vec_push(&sideband->arrivals, (struct arrival){ trailer_of(record)->time, at });
		tail += size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

static int by_time(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->at < b->at ? -1 : 1;
}

// Every record of a task starts with its process; a fork's goes on with the parent's.
static bool is_followed(struct sideband *sideband, const uint64_t *record)
{
	const struct perf_event_header *header = (const struct perf_event_header *)record;
	uint32_t pid = (uint32_t)record[1], parent = record[1] >> 32;

	if (!sideband->filtered)
		return true;
	if (header->type == PERF_RECORD_FORK && pid != parent) {
		if (table_find(&sideband->family, parent, 0) != TABLE_NONE)
			table_set(&sideband->family, pid, 0, 0);
		else
			table_remove(&sideband->family, pid, 0);
	}
	return table_find(&sideband->family, pid, 0) != TABLE_NONE;
}

static void pass_on(struct sideband *sideband, uint64_t *record)
{
	const struct perf_event_header *header = (const struct perf_event_header *)record;
	record_buffer *out = &sideband->records;

	if (header->type == PERF_RECORD_LOST) {
		sideband->lost += record[2];
		sideband->incomplete = true;
	} else if (is_followed(sideband, record)) {
		// Recordings then need no event for the side band, which would show as an empty
		// one.
		trailer_of(record)->id = plan_sample_id(0);
		vec_reserve(out, out->count + header->size / 8);
		memcpy(out->at + out->count, record, header->size);
		out->count += header->size / 8;
	}
}

// Going offline ends a CPU's event for good, and its clock with it.
static bool is_dead(const struct listener *listener)
{
	uint64_t before[2], after[2];

	return read(listener->fd, before, sizeof(before)) <= 0 ||
	       read(listener->fd, after, sizeof(after)) <= 0 || before[1] == after[1];
}

// Call with the events drained.
static void renew(struct sideband *sideband)
{
	struct error ignored;

	for (size_t i = sideband->listeners.count; i--;) {
		if (is_dead(&sideband->listeners.at[i])) {
			stop_listening(&sideband->listeners.at[i]);
			sideband->listeners.at[i] =
				sideband->listeners.at[--sideband->listeners.count];
		}
	}
	sideband->lost += listen_everywhere(sideband, &ignored) != 0;
	sideband->incomplete = true;
}

// Forks may be among what was missed.
static void catch_up(struct sideband *sideband, uint64_t time)
{
	VEC(pid_t) members = { 0 };

	for (size_t i = 0; i < sideband->family.room; i++) {
		if (sideband->family.slots[i].stored)
			vec_push(&members, (pid_t)sideband->family.slots[i].key);
	}
	if (members.count)
		existing_family(&sideband->family, members.at, members.count);
	vec_free(&members);
	describe_processes(sideband, time);
	sideband->incomplete = false;
}

struct record_run sideband_read(struct sideband *sideband, uint64_t before_ns, bool cpus_arrived)
{
	if (sideband->delivered)
		sideband->records.count = 0;
	sideband->delivered = true;
	sideband->unsorted.count = sideband->arrivals.count = 0;
	vec_for_each(listener, &sideband->listeners)
		collect(sideband, listener->page, before_ns);
	if (sideband->arrivals.count)
		qsort(sideband->arrivals.at, sideband->arrivals.count, sizeof(struct arrival),
		      by_time);
	vec_for_each(arrival, &sideband->arrivals)
		pass_on(sideband, sideband->unsorted.at + arrival->at);
	if (cpus_arrived)
		renew(sideband);
	if (sideband->incomplete)
		catch_up(sideband, before_ns);
	return (struct record_run){ sideband->records.at, 8 * sideband->records.count };
}

uint64_t sideband_lost(const struct sideband *sideband)
{
	return sideband ? sideband->lost : 0;
}
