// SPDX-License-Identifier: GPL-2.0-only
// A look ends at the first thread that can run, since only the moments at which none can are of
// interest. After several such looks in a row, each doubles the pause before the next, so that a
// busy program is soon left alone. A look counts for the pause before it, which was chosen without
// knowing its outcome, and so the shares stay unbiased.
#include "driver/lookout.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/existing.h"

#define SHORTEST_PAUSE_NS (10 * NS_PER_MS)
#define LONGEST_PAUSE_NS NS_PER_SECOND
// While the target sleeps, the pause grows with the run up to this, which gives `top` some looks in
// each interval.
#define STEADY_PAUSE_NS (100 * NS_PER_MS)
#define LOOKS_A_RUN 32
#define PATIENCE 5 // looks
// A pause is this many times the CPU time of the look before it: half of the 1% that a capture may
// cost, and more at first, so that a short run has an answer too.
#define THRIFT 200
#define EARLY_THRIFT 20
#define EARLY_LOOKS 16
#define MAX_THREADS 1024
// A target that had this much of a CPU since the last look is running, and /proc is left unread.
#define BUSY_SHARE 0.8

static uint64_t running_ns(const struct lookout *lookout)
{
	uint64_t sum = 0;

	vec_for_each(pid, &lookout->processes) {
		struct timespec time;
		clockid_t clock;

		if (!clock_getcpuclockid(*pid, &clock) && !clock_gettime(clock, &time))
			sum += timespec_ns(&time);
	}
	return sum;
}

void lookout_start(struct lookout *lookout, const pid_t *pids, size_t count, uint64_t now_ns)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&lookout->processes, pids[i]);
	lookout->named = count;
	lookout->running_ns = running_ns(lookout);
	lookout->start_ns = lookout->last_ns = now_ns;
	lookout->pause_ns = 2 * SHORTEST_PAUSE_NS;
}

static void add_children(struct lookout *lookout, pid_t pid, pid_t tid)
{
	char text[4096], *end;
	long child;

	blocked_read_file(text, sizeof(text), pid, tid, "children");
	// Each is followed by a space, unless it was cut off.
	for (char *at = text; (child = strtol(at, &end, 10)) > 0 && *end == ' '; at = end) {
		if (child != getpid())
			vec_push(&lookout->processes, (pid_t)child);
	}
}

// Returns whether every thread is blocked.
static bool read_process(struct lookout *lookout, pid_t pid)
{
	pid_list tids = { 0 };
	bool asleep = true;

	existing_threads_of(&tids, pid);
	for (size_t i = 0; asleep && i < tids.count && lookout->threads.count < MAX_THREADS; i++)
		asleep = blocked_read(vec_grow_to(&lookout->threads, lookout->threads.count), pid,
				      tids.at[i]);
	// Apart, so that the threads are seen at as nearly one moment as can be.
	for (size_t i = 0; asleep && i < tids.count && lookout->threads.count < MAX_THREADS; i++)
		add_children(lookout, pid, tids.at[i]);
	vec_free(&tids);
	return asleep;
}

static struct blocked *find_thread(const struct lookout *lookout, pid_t tid)
{
	vec_for_each(thread, &lookout->threads) {
		if (tid && thread->tid == tid && thread->kind != WAIT_KINDS)
			return thread;
	}
	return NULL;
}

// A futex is taken for a mutex, or for the end of a thread, only if it names a thread that is here.
static void tell_futexes_apart(struct lookout *lookout)
{
	vec_for_each(thread, &lookout->threads) {
		if (find_thread(lookout, thread->holder))
			thread->kind = WAIT_MUTEX;
		else if (find_thread(lookout, thread->joined))
			thread->kind = WAIT_TASK;
	}
}

// The holder may itself wait for a mutex. In a deadlock that never ends.
static enum wait_kind holders_wait(const struct lookout *lookout, const struct blocked *thread)
{
	for (int step = 0; step < 8 && thread->kind == WAIT_MUTEX; step++)
		thread = find_thread(lookout, thread->holder);
	return thread->kind;
}

static void tally(struct lookout *lookout, uint64_t ns)
{
	bool waiting[WAIT_KINDS + 1] = { 0 }, holding[WAIT_KINDS + 1] = { 0 };

	tell_futexes_apart(lookout);
	vec_for_each(thread, &lookout->threads) {
		waiting[thread->kind] = true;
		if (thread->kind == WAIT_MUTEX)
			holding[holders_wait(lookout, thread)] = true;
	}
	lookout->seen.asleep_ns += ns;
	lookout->seen.asleep_looks++;
	for (int kind = 0; kind < WAIT_KINDS; kind++) {
		lookout->seen.waiting_ns[kind] += waiting[kind] * ns;
		lookout->seen.holding_ns[kind] += holding[kind] * ns;
	}
}

// Returns whether all were asleep.
static bool look(struct lookout *lookout, uint64_t ns)
{
	uint64_t running = running_ns(lookout);
	bool asleep = true;

	if ((double)running >= (double)lookout->running_ns + BUSY_SHARE * (double)ns) {
		lookout->running_ns = running;
		lookout->seen.watched_ns += ns;
		lookout->seen.looks++;
		return false;
	}
	lookout->threads.count = 0;
	lookout->processes.count = lookout->named;
	for (size_t i = 0; asleep && i < lookout->processes.count && i < MAX_THREADS; i++)
		asleep = read_process(lookout, lookout->processes.at[i]);
	lookout->running_ns = running_ns(lookout);
	// /proc may be missing, or hide them.
	if (!lookout->threads.count)
		return false;
	lookout->seen.watched_ns += ns;
	lookout->seen.looks++;
	if (asleep)
		tally(lookout, ns);
	else if (blocked_queues(&lookout->threads.at[lookout->threads.count - 1]))
		lookout->seen.queued_ns += ns;
	return asleep;
}

uint64_t lookout_tend(struct lookout *lookout)
{
	uint64_t now, cost, pause;

	if (!lookout->named)
		return UINT64_MAX;
	now = clock_ns();
	if (now < lookout->last_ns + lookout->pause_ns)
		return lookout->last_ns + lookout->pause_ns;
	cost = clock_own_ns();
	lookout->busy_looks = look(lookout, now - lookout->last_ns) ? 0 : lookout->busy_looks + 1;
	if (lookout->busy_looks < PATIENCE)
		pause = MIN((now - lookout->start_ns) / LOOKS_A_RUN, STEADY_PAUSE_NS);
	else
		pause = MIN(2 * lookout->pause_ns, LONGEST_PAUSE_NS);
	cost = (clock_own_ns() - cost) *
	       (lookout->seen.looks < EARLY_LOOKS ? EARLY_THRIFT : THRIFT);
	lookout->pause_ns = MAX(MAX(pause, cost), SHORTEST_PAUSE_NS);
	// Out of step with a program that wakes at a fixed rate.
	lookout->pause_ns += hash_pair(now, 0) % (lookout->pause_ns / 4);
	lookout->last_ns = now;
	return now + lookout->pause_ns;
}

void lookout_free(struct lookout *lookout)
{
	vec_free(&lookout->processes);
	vec_free(&lookout->threads);
}
