// SPDX-License-Identifier: GPL-2.0-only
// Forks the child, captures it and reads the results. The child keeps our addresses, so samples
// can be compared with the kernels' labels.
#include "selftest/trial.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/session.h"

// Holds a whole trial's samples, so that nothing need run beside the kernel.
#define RING_BYTES (1 << 20)

// Runs the kernel once a byte arrives. A gate that closes without one means that we gave up.
static _Noreturn void be_child(const struct trial *trial, const int gate[2])
{
	char byte;

	close(gate[1]);
	if (read(gate[0], &byte, 1) == 1)
		trial->kernel(trial->iterations, trial->data);
	_exit(0);
}

static int read_samples(const struct trial *trial, struct source *source, struct error *error)
{
	struct record_run run;
	int status;

	while ((status = source->read(source, &run, error)) > 0) {
		for (size_t at = 0; at < run.size;) {
			const struct perf_event_header *record =
				(const void *)((const char *)run.data + at);
			struct sample sample;

			at += record->size;
			if (record->type != PERF_RECORD_SAMPLE)
				continue;
			if (!record_sample(source->events.at, record, &sample))
				return fail(error, "a sample is malformed");
			trial->on_sample(trial->context, &sample);
		}
	}
	return status;
}

static void read_counts(struct trial *trial, const struct session *session)
{
	struct pmuscope_counts before = { 0 }, after = { 0 };

	session_counts(session, trial->cpu, &after);
	interval_init(&trial->interval, &trial->plan, session_start_ns(session), after.time_ns);
	interval_add(&trial->interval, trial->cpu, &before, &after);
	metrics_compute(&trial->interval, &trial->metrics);
	trial->seconds = (double)(after.time_ns - session_start_ns(session)) / NS_PER_SECOND;
}

static int observe(struct trial *trial, struct session *session, pid_t child, int gate,
		   struct error *error)
{
	siginfo_t end;

	if (session_start(session, error))
		return -1;
	if (write(gate, "", 1) != 1 || waitid(P_PID, child, &end, WEXITED | WNOWAIT))
		return fail(error, "cannot run the test's process: %m");
	if (end.si_code != CLD_EXITED)
		return fail(error, "the test's process was killed by signal %d", end.si_status);
	if (session_stop(session, error))
		return -1;
	read_counts(trial, session);
	return trial->on_sample ? read_samples(trial, session_source(session), error) : 0;
}

static int capture(struct trial *trial, pid_t child, int gate, struct error *error)
{
	struct session_scope scope = { .tick_us = PMUSCOPE_MIN_TICK_US,
				       .ring_bytes = trial->on_sample ? RING_BYTES : 0 };
	struct session *session;
	int status;

	cpuset_add(&scope.cpus, trial->cpu);
	if (sched_setaffinity(child, sizeof(scope.cpus), (cpu_set_t *)&scope.cpus))
		return fail(error, "cannot run on CPU %d: %m", trial->cpu);
	scope.pids.at = &child;
	scope.pids.count = trial->request.per_process;
	session = session_open(&trial->plan, &scope, error);
	if (!session)
		return -1;
	status = observe(trial, session, child, gate, error);
	session_close(session);
	return status;
}

static int fork_and_capture(struct trial *trial, struct error *error)
{
	int gate[2], status;
	pid_t child;

	if (pipe2(gate, O_CLOEXEC))
		return fail(error, "cannot make a pipe: %m");
	child = fork();
	if (!child)
		be_child(trial, gate);
	status = child < 0 ? fail(error, "cannot start a process: %m")
			   : capture(trial, child, gate[1], error);
	close(gate[0]);
	close(gate[1]);
	if (child > 0)
		waitpid(child, NULL, 0);
	return status;
}

enum trial_status trial_run(struct trial *trial, struct error *error)
{
	if (plan_build(&trial->plan, trial->hardware, &trial->request, error))
		return TRIAL_IMPOSSIBLE;
	return fork_and_capture(trial, error) ? TRIAL_FAILED : TRIAL_RAN;
}
