// SPDX-License-Identifier: GPL-2.0-only
// Events are a CPU's, because those on tasks make each of their switches dearer. Only the timer for
// some processes goes on their tasks, which spares the rest of the machine and needs no privilege.
#include "driver/listeners.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	PAGE = 4096,
	RING_BYTES = 128 << 10,
	EVERY_TASK = -1,
};

typedef VEC(int) descriptor_list;

struct listener {
	int cpu;
	struct perf_event_mmap_page *page;
	descriptor_list dummies; // the first one owns the ring
	descriptor_list timers;
};

struct listeners {
	const struct plan *plan;
	const struct session_scope *scope;
	int epoll;
	bool per_task, running;
	size_t ring_bytes;
	pid_list tasks;
	VEC(struct listener) all;
};

static int open_event(const struct perf_event_attr *attr, pid_t task, int cpu, unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, task, cpu, -1, PERF_FLAG_FD_CLOEXEC | flags);
}

uint32_t listeners_privilege(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, PERF_ATTR_SIZE_VER3,
					PERF_COUNT_SW_DUMMY };
	int fd = open_event(&attr, 0, -1, 0);

	if (fd < 0)
		return PMUSCOPE_COUNT_USER;
	close(fd);
	return PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL;
}

static struct perf_event_attr completed(const struct listeners *listeners,
					struct perf_event_attr attr)
{
	attr.size = PERF_ATTR_SIZE_VER3;
	attr.sample_type =
		pmuscope_sample_type(listeners->plan->timer ? listeners->plan->fields : 0, 0);
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.inherit = listeners->per_task;
	return attr;
}

static struct perf_event_attr dummy_attr(const struct listeners *listeners)
{
	return completed(listeners,
			 (struct perf_event_attr){
				 .type = PERF_TYPE_SOFTWARE,
				 .config = PERF_COUNT_SW_DUMMY,
				 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
				 .exclude_kernel = 1,
				 .mmap = 1,
				 .mmap2 = 1,
				 .mmap_data = !!(listeners->plan->fields & PMUSCOPE_FIELD_MEMORY),
				 .build_id = 1,
				 .comm = 1,
				 .comm_exec = 1,
				 .task = 1,
				 .watermark = 1,
				 .wakeup_watermark = listeners->ring_bytes / 4,
			 });
}

static struct perf_event_attr timer_attr(const struct listeners *listeners)
{
	struct perf_event_attr attr = completed(listeners, listeners->plan->samplers.at[0].attr);

	// The kernel would do the same, but refuse it past a limit that it lowers by itself.
	if (attr.freq)
		attr.sample_period = NS_PER_SECOND / attr.sample_freq;
	attr.freq = 0;
	attr.disabled = !listeners->running;
	attr.enable_on_exec = listeners->scope->on_exec;
	return attr;
}

static int map_ring(struct listeners *listeners, struct listener *listener, int fd)
{
	void *page =
		mmap(NULL, PAGE + listeners->ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED) {
		// That is how the kernel says that this user's rings are too large.
		errno = errno == EPERM ? ENOMEM : errno;
		return -1;
	}
	listener->page = page;
	// Edge-triggered, because the event of an offline CPU or an ended task may stay readable.
	return epoll_ctl(listeners->epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

static int add_event(struct listeners *listeners, struct listener *listener, pid_t task, bool timer)
{
	struct perf_event_attr attr = timer ? timer_attr(listeners) : dummy_attr(listeners);
	int cgroup = timer ? listeners->scope->cgroup : 0;
	int fd =
		open_event(&attr, cgroup ?: task, listener->cpu, cgroup ? PERF_FLAG_PID_CGROUP : 0);

	if (fd < 0)
		return -1;
	vec_push(timer ? &listener->timers : &listener->dummies, fd);
	return listener->page ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, listener->dummies.at[0])
			      : map_ring(listeners, listener, fd);
}

static void close_all(descriptor_list *descriptors)
{
	vec_for_each(fd, descriptors)
		close(*fd);
	vec_free(descriptors);
}

static void stop_listening(const struct listeners *listeners, struct listener *listener)
{
	if (listener->page)
		munmap(listener->page, PAGE + listeners->ring_bytes);
	close_all(&listener->timers);
	close_all(&listener->dummies);
}

// Returns 0 or the errno.
static int listen_on(struct listeners *listeners, int cpu)
{
	bool timer = listeners->plan->timer && cpuset_has(&listeners->scope->cpus, cpu);
	struct listener listener = { cpu };
	int cause = 0;

	vec_for_each(task, &listeners->tasks) {
		if (!add_event(listeners, &listener, *task, false) &&
		    !(timer && add_event(listeners, &listener, *task, true)))
			continue;
		// The CPU or the task may have gone since they were listed.
		if (errno != ENODEV && errno != ESRCH) {
			cause = errno;
			break;
		}
	}
	if (listener.page)
		vec_push(&listeners->all, listener);
	else
		stop_listening(listeners, &listener);
	return cause;
}

static int explain(const struct listeners *listeners, int cpu, struct error *error)
{
	bool denied = errno == EACCES || errno == EPERM;

	if (denied && !listeners->plan->timer)
		return fail(
			error,
			"the kernel refuses to name processes and their mappings: %m; use sudo, or with CAP_PERFMON set kernel.perf_event_paranoid to 2");
	if (denied)
		return fail(
			error,
			"the kernel refuses this user its timer: %m; use sudo, or 'sudo sysctl kernel.perf_event_paranoid=%d'",
			listeners->per_task ? 2 : 0);
	if (errno == ENOENT && listeners->scope->cgroup)
		return fail(
			error,
			"the timer needs the perf_event controller, which this cgroup lacks; use -p");
	if (errno == EMFILE)
		return fail(
			error,
			"these threads need more descriptors than 'ulimit -Hn' allows; raise it, or use -a");
	return fail(error, "cannot follow processes and their mappings on CPU %d: %m%s", cpu,
		    errno == ENOMEM ? "; use a smaller --ring, or raise 'ulimit -l'" : "");
}

// A task's events wait for a CPU that is offline; a CPU's own cannot be opened until it is back.
static int listen_everywhere(struct listeners *listeners, struct error *error)
{
	struct cpuset wanted, heard = { 0 };

	if (cpuset_read(&wanted, listeners->per_task ? CPUSET_PRESENT : CPUSET_ONLINE, error))
		return -1;
	vec_for_each(listener, &listeners->all)
		cpuset_add(&heard, listener->cpu);
	cpuset_for_each(cpu, &wanted) {
		errno = cpuset_has(&heard, cpu) ? 0 : listen_on(listeners, cpu);
		if (errno)
			return explain(listeners, cpu, error);
	}
	return 0;
}

struct listeners *listeners_open(const struct plan *plan, const struct session_scope *scope,
				 const struct table *family, int epoll, struct error *error)
{
	struct listeners *listeners = allocate(1, sizeof(*listeners));

	*listeners =
		(struct listeners){ plan, scope, epoll, plan->timer && scope->pids.count,
				    .ring_bytes = plan->timer ? scope->ring_bytes : RING_BYTES };
	if (listeners->per_task)
		existing_threads(&listeners->tasks, family);
	else
		vec_push(&listeners->tasks, EVERY_TASK);
	if (!listen_everywhere(listeners, error))
		return listeners;
	listeners_close(listeners);
	return NULL;
}

void listeners_close(struct listeners *listeners)
{
	if (!listeners)
		return;
	vec_for_each(listener, &listeners->all)
		stop_listening(listeners, listener);
	vec_free(&listeners->all);
	vec_free(&listeners->tasks);
	free(listeners);
}

void listeners_run(struct listeners *listeners, bool on)
{
	listeners->running = on;
	if (on && listeners->scope->on_exec)
		return;
	vec_for_each(listener, &listeners->all) {
		vec_for_each(fd, &listener->timers)
			ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void collect(struct perf_event_mmap_page *page, size_t bytes, uint64_t before_ns,
		    record_buffer *records)
{
	const char *ring = (const char *)page + PAGE;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;

	while (tail < head) {
		size_t offset = tail & (bytes - 1);
		size_t size = ((const struct perf_event_header *)(ring + offset))->size;
		size_t first = MIN(size, bytes - offset);
		uint64_t *record;

		vec_reserve(records, records->count + size / 8 + 1);
		record = records->at + records->count;
		memcpy(mempcpy(record, ring + offset, first), ring, size - first);
		if (time_of(record) >= before_ns)
			break;
		records->count += size / 8;
		tail += size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

void listeners_collect(struct listeners *listeners, uint64_t before_ns, record_buffer *records)
{
	vec_for_each(listener, &listeners->all)
		collect(listener->page, listeners->ring_bytes, before_ns, records);
}

// Going offline ends a CPU's event for good, and its clock with it.
static bool is_dead(const struct listener *listener)
{
	int fd = listener->dummies.at[0];
	uint64_t before[2], after[2];

	return read(fd, before, sizeof(before)) <= 0 || read(fd, after, sizeof(after)) <= 0 ||
	       before[1] == after[1];
}

int listeners_renew(struct listeners *listeners, struct error *error)
{
	if (listeners->per_task)
		return 0;
	for (size_t i = listeners->all.count; i--;) {
		if (is_dead(&listeners->all.at[i])) {
			stop_listening(listeners, &listeners->all.at[i]);
			listeners->all.at[i] = listeners->all.at[--listeners->all.count];
		}
	}
	return listen_everywhere(listeners, error);
}
