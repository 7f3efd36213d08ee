// SPDX-License-Identifier: GPL-2.0-only
// Reads what a session's CPUs publish: counts, losses, costs and running time.
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/session_state.h"

// How long after a tick to look for its counts, and how long to wait for a CPU that is late.
#define PUBLISH_MARGIN_NS (200 * NS_PER_US)
#define PUBLISH_PATIENCE_NS (50 * NS_PER_MS)

static uint64_t tick_ns(const struct session *session)
{
	return (uint64_t)session->scope.tick_us * NS_PER_US;
}

uint64_t session_interval_due(const struct session *session, uint64_t number)
{
	return session->start_ns + number * session->sizing.ticks_per_interval * tick_ns(session) +
	       PUBLISH_MARGIN_NS;
}

size_t session_counts_size(const struct session *session)
{
	return offsetof(struct pmuscope_counts, set) +
	       session->sizing.set_count * sizeof(struct pmuscope_set_counts);
}

static void copy_counts(const struct session *session, int cpu, struct pmuscope_counts *counts)
{
	const struct pmuscope_page *page = session->rings[cpu].page;
	uint32_t before;

	do {
		before = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
		memcpy(counts, &page->counts, session_counts_size(session));
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (before % 2 || before != __atomic_load_n(&page->sequence, __ATOMIC_RELAXED));
}

void session_counts(const struct session *session, int cpu, struct pmuscope_counts *counts)
{
	uint64_t now = clock_ns(), last_tick = now - (now - session->start_ns) % tick_ns(session);
	uint64_t interval = session->sizing.ticks_per_interval * tick_ns(session);
	uint64_t last_interval = now - (now - session->start_ns) % interval;

	copy_counts(session, cpu, counts);
	while (!session->timer &&
	       !(counts->state & (PMUSCOPE_STATE_ASLEEP | PMUSCOPE_STATE_STOPPED)) &&
	       counts->time_ns < last_interval &&
	       clock_ns() < last_interval + PUBLISH_PATIENCE_NS) {
		usleep(PUBLISH_MARGIN_NS / NS_PER_US);
		copy_counts(session, cpu, counts);
	}
	// A sleeping CPU would have published the same counts at each tick since.
	if ((counts->state & (PMUSCOPE_STATE_ASLEEP | PMUSCOPE_STATE_STOPPED)) ==
	    PMUSCOPE_STATE_ASLEEP)
		counts->time_ns = MAX(counts->time_ns, last_tick);
}

uint32_t session_state(const struct session *session)
{
	uint32_t state = 0;

	cpuset_for_each(cpu, &session->scope.cpus)
		state |= session->rings[cpu].page->counts.state;
	return state;
}

uint64_t session_sideband_lost(const struct session *session)
{
	return sideband_lost(session->sideband);
}

struct pmuscope_tally session_tally(const struct session *session)
{
	struct pmuscope_tally sum = { 0 };

	cpuset_for_each(cpu, &session->scope.cpus) {
		const struct pmuscope_tally *tally = &session->rings[cpu].page->tally;

		sum.samples += tally->samples;
		sum.lost += tally->lost;
		sum.skidded += tally->skidded;
		sum.filtered += tally->filtered;
		sum.throttles += tally->throttles;
		sum.cost += tally->cost;
	}
	return sum;
}

static double tick_rate(const struct session *session)
{
	const struct pmuscope_page *page =
		session->rings[cpuset_next(&session->scope.cpus, 0)].page;

	return session->timer ? NS_PER_SECOND : 1e3 * (double)page->tsc_khz;
}

static double active_seconds(const struct session *session)
{
	double ticks = 0;

	cpuset_for_each(cpu, &session->scope.cpus) {
		for (size_t set = 0; set < session->sizing.set_count; set++)
			ticks += (double)session->rings[cpu].page->counts.set[set].active;
	}
	return ticks / tick_rate(session);
}

struct session_usage session_usage(const struct session *session)
{
	struct pmuscope_tally tally = session_tally(session);
	double elapsed = (double)(session->stop_ns - session->start_ns) / NS_PER_SECOND;
	double active = active_seconds(session);

	return (struct session_usage){
		.rate = active > 0 ? (double)(tally.samples + tally.lost) / active : 0,
		.overhead = ((double)tally.cost / tick_rate(session) +
			     (double)session->own_ns / NS_PER_SECOND) /
			    MAX(active, elapsed),
	};
}

uint64_t session_look(struct session *session)
{
	return session->running ? lookout_tend(&session->lookout) : UINT64_MAX;
}

struct downtime session_downtime(const struct session *session)
{
	struct pmuscope_tally tally = session_tally(session);
	struct downtime downtime = session->lookout.seen;
	bool whole = !session->scope.pids.count && !session->scope.cgroup;

	// The timer knows the running time only by its samples.
	if ((session->some_cpus && !whole) ||
	    (session->timer &&
	     (tally.lost || tally.throttles || session->source.events.at[0].attr.exclude_user)))
		return (struct downtime){ 0 };
	downtime.flags = whole ? DOWNTIME_OF_MACHINE : 0;
	if (session->timer && session->source.events.at[0].attr.exclude_kernel)
		downtime.flags |= DOWNTIME_USER_ONLY;
	downtime.elapsed_ns = (session->stop_ns ?: clock_ns()) - session->start_ns;
	downtime.running_ns = (uint64_t)(active_seconds(session) * NS_PER_SECOND);
	return downtime;
}
