// SPDX-License-Identifier: GPL-2.0-only
// Opens a capture, maps its rings, and reads records from them.
#include "driver/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/listeners.h"
#include "driver/session_state.h"

// Longer than the tick for which precise samples may wait in the hardware's buffer.
#define SHORTEST_ROUND_NS (100 * NS_PER_MS)

static void describe_events(struct session *session, const struct plan *plan)
{
	for (size_t i = 0; i < plan->samplers.count; i++) {
		struct source_event event = { plan->samplers.at[i].attr,
					      plan->samplers.at[i].name };

		event.attr.sample_type = pmuscope_sample_type(plan->fields, plan->branches);
		event.attr.branch_sample_type = plan->samplers.at[i].bare ? 0 : plan->branches;
		event.attr.read_format = PERF_FORMAT_ID;
		event.attr.sample_id_all = 1;
		event.attr.use_clockid = 1;
		event.attr.clockid = CLOCK_MONOTONIC;
		event.attr.mmap = event.attr.mmap2 = event.attr.comm = event.attr.comm_exec =
			event.attr.task = !i;
		event.attr.mmap_data = !i && plan->fields & PMUSCOPE_FIELD_MEMORY;
		vec_push(&event.ids, plan_sample_id(i));
		vec_push(&session->source.events, event);
	}
}

// The heads are noted first, so every sample up to them is older than the side band's limit.
static struct record_run begin_drain(struct session *session)
{
	struct epoll_event ready[16];
	bool cpus_arrived = session->timer && timer_pages_cpus_changed(session->timer);
	struct record_run run;
	uint64_t now;

	while (epoll_wait(session->epoll, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		continue;
	cpuset_for_each(cpu, &session->scope.cpus) {
		struct pmuscope_page *page = session->rings[cpu].page;
		uint64_t arrivals = __atomic_load_n(&page->arrivals, __ATOMIC_RELAXED);

		session->rings[cpu].head = __atomic_load_n(&page->head, __ATOMIC_ACQUIRE);
		cpus_arrived |= arrivals != page->arrivals_seen;
		page->arrivals_seen = arrivals;
	}
	session->drain = DRAIN_RINGS;
	session->drain_cpu = -1;
	now = clock_ns();
	run = sideband_read(session->sideband, now, cpus_arrived);
	if (session->timer)
		timer_pages_publish(session->timer, run, session->running ? now : session->stop_ns);
	return run;
}

static struct record_run continue_drain(struct session *session)
{
	static const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	struct ring *ring;

	if (session->drain_cpu >= 0) {
		ring = &session->rings[session->drain_cpu];
		ring->tail = ring->head;
		__atomic_store_n(&ring->page->tail, ring->tail, __ATOMIC_RELEASE);
	}
	session->drain_cpu = cpuset_next(&session->scope.cpus, session->drain_cpu + 1);
	if (session->drain_cpu >= 0) {
		ring = &session->rings[session->drain_cpu];
		return (struct record_run){ (char *)ring->page + PMUSCOPE_PAGE_SIZE +
						    ring->tail % session->scope.ring_bytes,
					    ring->head - ring->tail };
	}
	session->drain = DRAIN_DONE;
	if (session->running && clock_ns() - session->round_ns < SHORTEST_ROUND_NS)
		return (struct record_run){ 0 };
	session->round_ns = clock_ns();
	return (struct record_run){ &round, sizeof(round) };
}

static int read_records(struct source *source, struct record_run *run, struct error *error)
{
	struct session *session = container_of(source, struct session, source);

	while (session->sideband && session->drain != DRAIN_DONE) {
		*run = session->drain == DRAIN_IDLE ? begin_drain(session)
						    : continue_drain(session);
		if (run->size)
			return 1;
	}
	if (session->sideband && session->stop_ns && !session->closing.header.size) {
		session->closing = (struct downtime_record){
			{ DOWNTIME_RECORD, 0, sizeof(session->closing) },
			DOWNTIME_RECORD_TYPE,
			plan_sample_id(0),
			session_downtime(session),
		};
		*run = (struct record_run){ &session->closing, sizeof(session->closing) };
		return 1;
	}
	session->drain = DRAIN_IDLE;
	return 0;
}

static int map_rings(struct session *session, struct error *error)
{
	cpuset_for_each(cpu, &session->scope.cpus) {
		void *page = mmap(NULL, PMUSCOPE_MAP_SIZE(session->scope.ring_bytes),
				  PROT_READ | PROT_WRITE, MAP_SHARED, session->device,
				  (off_t)PMUSCOPE_MAP_OFFSET(cpu));

		if (page == MAP_FAILED)
			return fail(error, "cannot map the ring of CPU %d: %m", cpu);
		session->rings[cpu].page = page;
	}
	return 0;
}

static int attach_module(struct session *session, const struct plan *plan, struct error *error)
{
	if (netlink_open(&session->link, error))
		return -1;
	session->device = open(PMUSCOPE_DEVICE, O_RDWR | O_CLOEXEC);
	if (session->device < 0)
		return fail(error, "cannot open " PMUSCOPE_DEVICE
				   ": %m; in a container, pass that device in");
	request_put_capture(netlink_begin(&session->link, PMUSCOPE_CMD_OPEN), plan, &session->scope,
			    session->device);
	if (netlink_send(&session->link, NULL, NULL, error))
		return -1;
	if (epoll_ctl(session->epoll, EPOLL_CTL_ADD, session->device,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return fail(error, "cannot wait for samples: %m");
	return map_rings(session, error);
}

static void attach_timer(struct session *session)
{
	session->timer = timer_pages_new(&session->scope.cpus);
	cpuset_for_each(cpu, &session->scope.cpus)
		session->rings[cpu].page = timer_page(session->timer, cpu);
}

static int command_module(struct session *session, uint8_t command, struct error *error)
{
	if (session->timer)
		return 0;
	netlink_begin(&session->link, command);
	return netlink_send(&session->link, NULL, NULL, error);
}

static int attach(struct session *session, const struct plan *plan, struct error *error)
{
	int last = 0;

	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (session->epoll < 0)
		return fail(error, "cannot wait for samples: %m");
	if (sizing_choose(&session->sizing, &session->scope, plan, error))
		return -1;
	cpuset_for_each(cpu, &session->scope.cpus)
		last = cpu;
	session->rings = allocate(last + 1, sizeof(*session->rings));
	if (plan->timer)
		attach_timer(session);
	else if (attach_module(session, plan, error))
		return -1;
	if (!plan->samplers.count)
		return 0;
	session->sideband = sideband_open(plan, &session->scope, session->epoll, error);
	return session->sideband ? 0 : -1;
}

struct session *session_open(const struct plan *plan, const struct session_scope *scope,
			     struct error *error)
{
	struct session *session = allocate(1, sizeof(*session));

	session->scope = *scope;
	session->some_cpus = cpuset_count(&scope->cpus);
	session->device = session->epoll = -1;
	session->source.live = true;
	session->source.read = read_records;
	describe_events(session, plan);
	if (!attach(session, plan, error))
		return session;
	session_close(session);
	return NULL;
}

int session_start(struct session *session, struct error *error)
{
	if (command_module(session, PMUSCOPE_CMD_START, error))
		return -1;
	session->running = true;
	session->start_ns = session->round_ns =
		session->timer
			? clock_ns()
			: session->rings[cpuset_next(&session->scope.cpus, 0)].page->epoch_ns;
	if (session->sideband)
		sideband_start(session->sideband);
	lookout_start(&session->lookout, session->scope.pids.at, session->scope.pids.count,
		      session->start_ns);
	session->own_ns = clock_own_ns();
	return 0;
}

int session_stop(struct session *session, struct error *error)
{
	if (!session->running)
		return 0;
	session->running = false;
	session->stop_ns = clock_ns();
	session->own_ns = clock_own_ns() - session->own_ns;
	if (session->sideband)
		sideband_stop(session->sideband);
	return command_module(session, PMUSCOPE_CMD_STOP, error);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	netlink_close(&session->link);
	sideband_close(session->sideband);
	lookout_free(&session->lookout);
	cpuset_for_each(cpu, &session->scope.cpus) {
		if (session->device >= 0 && session->rings[cpu].page)
			munmap(session->rings[cpu].page,
			       PMUSCOPE_MAP_SIZE(session->scope.ring_bytes));
	}
	timer_pages_free(session->timer);
	if (session->device >= 0)
		close(session->device);
	if (session->epoll >= 0)
		close(session->epoll);
	vec_for_each(event, &session->source.events)
		vec_free(&event->ids);
	vec_free(&session->source.events);
	free(session->rings);
	free(session);
}

const struct cpuset *session_cpus(const struct session *session)
{
	return &session->scope.cpus;
}

uint64_t session_start_ns(const struct session *session)
{
	return session->start_ns;
}

struct source *session_source(struct session *session)
{
	return &session->source;
}

int session_fd(const struct session *session)
{
	return session->running ? session->epoll : -1;
}
