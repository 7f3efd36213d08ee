// SPDX-License-Identifier: GPL-2.0-only
// Top-down describes only the time that a core ran. Where a target's threads together ran for less
// than half of the elapsed time, the waiting is the bottleneck, and the verdict is rewritten to say
// so first. The looks at its threads then tell sleeping from queueing for a CPU, and name what the
// threads waited for. Which of several waits holds the program up is known only for a mutex, whose
// holder can be found; the others are listed, not blamed.
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "pmu/metrics.h"

#define MOSTLY 0.5
// Starting and reaping a command take some milliseconds, which are not its own.
#define MIN_WAIT_NS (20 * NS_PER_MS)
// Of the time asleep, for a wait to be named; and of all, for the running to be described.
#define NOTABLE_SHARE 0.25
// Standard errors by which the looks must fall short of the sleep that the running time leaves.
#define BEYOND_CHANCE 2.5
#define LISTED_WAITS 2

static const struct {
	const char *name, *activity;
} kinds[WAIT_KINDS] = {
	[WAIT_SLEEP] = { "the end of a timed sleep", "a sleep" },
	[WAIT_DISK] = { "a disk or another device", "a wait for the disk" },
	[WAIT_OUTPUT] = { "a socket or pipe to take their output", "a blocking write" },
	[WAIT_INPUT] = { "input", "a wait for input" },
	[WAIT_FILE_LOCK] = { "a file lock", "a wait for a file lock" },
	[WAIT_MUTEX] = { "a mutex", "a wait for another mutex" },
	[WAIT_FUTEX] = { "a lock or a condition", "a wait for a lock or a condition" },
	[WAIT_SIGNAL] = { "a signal", "a wait for a signal" },
	[WAIT_TASK] = { "another thread or process to end", "a wait for a thread or process" },
	[WAIT_UNKNOWN] = { "something unknown", "a blocking call" },
};

const char *wait_kind_name(enum wait_kind kind)
{
	return kinds[kind].name;
}

static double share(uint64_t part, uint64_t whole)
{
	return whole ? fmin((double)part / (double)whole, 1) : 0;
}

// Of the first `count` kinds. The earlier wins a tie, as idle workers wait on a futex throughout.
static enum wait_kind longest(const uint64_t *ns, enum wait_kind count)
{
	enum wait_kind found = 0;

	for (enum wait_kind kind = 0; kind < count; kind++)
		found = ns[kind] > ns[found] ? kind : found;
	return found;
}

// A few dozen looks bear no percentage.
static const char *roughly(double part)
{
	return part >= 0.85  ? "nearly all"
	       : part >= 0.6 ? "most"
	       : part >= 0.4 ? "about half"
			     : "part";
}

static bool name_holder(struct verdict *verdict, const struct downtime *downtime)
{
	enum wait_kind kind = longest(downtime->holding_ns, WAIT_KINDS);
	double held = share(downtime->holding_ns[kind], downtime->asleep_ns);

	if (held < NOTABLE_SHARE)
		return false;
	verdict_append(
		verdict,
		" For %s of the rest, threads wait for a mutex that is held across %s: unlock it before that.",
		roughly(held), kinds[kind].activity);
	return true;
}

// A thread that waits for another to end holds nothing up, so that is named only if it is all.
static void list_waits(struct verdict *verdict, struct downtime downtime)
{
	int listed = 0;

	for (; listed < LISTED_WAITS; listed++) {
		enum wait_kind kind = longest(downtime.waiting_ns, WAIT_TASK);
		double part;

		if (!listed && !downtime.waiting_ns[kind])
			kind = WAIT_TASK;
		part = share(downtime.waiting_ns[kind], downtime.asleep_ns);
		if (part < NOTABLE_SHARE)
			break;
		verdict_append(verdict,
			       listed ? ", and for %s of it for %s"
				      : " For %s of the rest, threads wait for %s",
			       roughly(part), kinds[kind].name);
		downtime.waiting_ns[kind] = 0;
	}
	if (listed)
		verdict_append(verdict, ".");
}

static void say_running(struct verdict *verdict, const struct downtime *downtime,
			const char *opening)
{
	double running = 100 * share(downtime->running_ns, downtime->elapsed_ns);

	verdict_append(verdict, "%s ran%s for %s%.*f%% of %.2f s.", opening,
		       downtime->flags & DOWNTIME_USER_ONLY ? " in user mode" : "",
		       downtime->flags & DOWNTIME_ESTIMATED ? "at most about " : "", running < 9.5,
		       running, (double)downtime->elapsed_ns / NS_PER_SECOND);
}

// Returns the words, or NULL if the evidence gives none.
static const char *explain(struct verdict *verdict, const struct downtime *downtime)
{
	double running = share(downtime->running_ns, downtime->elapsed_ns);
	double asleep = share(downtime->asleep_ns, downtime->watched_ns);
	double queued = share(downtime->queued_ns, downtime->watched_ns);
	bool seen_asleep = downtime->asleep_looks >= DOWNTIME_MIN_LOOKS;
	double error = sqrt(fmax(running, 0.1) * (1 - running) / fmax((double)downtime->looks, 1));

	if (downtime->flags & DOWNTIME_USER_ONLY && !(seen_asleep && asleep >= MOSTLY)) {
		if (downtime->looks || downtime->flags & DOWNTIME_OF_MACHINE)
			return NULL;
		say_running(verdict, downtime, "Mostly asleep, or in the kernel: it");
		return "asleep or in kernel";
	}
	if (downtime->flags & DOWNTIME_OF_MACHINE) {
		say_running(verdict, downtime, "Mostly idle: all CPUs together");
		verdict_append(verdict, " 'pmuscope stat -p PID' says what a process waits for.");
		return "mostly idle";
	}
	if (asleep >= (1 - running) / 2 || (seen_asleep && queued < NOTABLE_SHARE)) {
		say_running(verdict, downtime, "Mostly asleep: it");
		if (seen_asleep && !name_holder(verdict, downtime))
			list_waits(verdict, *downtime);
		return "mostly asleep";
	}
	if (downtime->looks >= DOWNTIME_MIN_LOOKS && queued > MOSTLY &&
	    1 - running - asleep > BEYOND_CHANCE * error) {
		say_running(verdict, downtime, "Mostly waiting for a CPU: it was ready, but");
		verdict_append(verdict, " Look at what else runs, its affinity and its CPU quota.");
		return "waiting for a CPU";
	}
	say_running(verdict, downtime, "Mostly asleep, or waiting for a CPU: it");
	return "mostly not running";
}

bool verdict_allow_for_downtime(struct verdict *verdict, const struct downtime *downtime)
{
	struct verdict waiting = { BOTTLENECK_IDLE, .estimated = verdict->estimated,
				   .waits = true };
	struct second_cause loss = verdict->second;

	if ((double)downtime->running_ns >= MOSTLY * (double)downtime->elapsed_ns ||
	    downtime->elapsed_ns - downtime->running_ns < MIN_WAIT_NS ||
	    (verdict->bottleneck == BOTTLENECK_IDLE && downtime->flags & DOWNTIME_OF_MACHINE))
		return false;
	waiting.words = explain(&waiting, downtime);
	if (!waiting.words)
		return false;
	// What is kept from running is not idle.
	if (share(downtime->queued_ns, downtime->watched_ns) > MOSTLY)
		waiting.bottleneck = verdict->bottleneck;
	if (verdict->bottleneck > BOTTLENECK_RETIRING)
		loss = (struct second_cause){ verdict->bottleneck, verdict->words };
	if (loss.bottleneck && share(downtime->running_ns, downtime->elapsed_ns) >= NOTABLE_SHARE) {
		verdict_append(&waiting, " While running, the most is lost to %s.", loss.words);
		waiting.second = loss;
	}
	*verdict = waiting;
	return true;
}
