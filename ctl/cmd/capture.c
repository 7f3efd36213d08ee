// SPDX-License-Identifier: GPL-2.0-only
// Runs a session for as long as its target lives.
#include "cmd/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cmd/child.h"
#include "cmd/diagnosis.h"
#include "driver/cgroup.h"

// Records reach the file at least this often, so that a crash loses little.
#define DRAIN_NS NS_PER_SECOND

enum {
	WATCH_RECORDS,
	WATCH_INPUT,
	WATCH_FIRST_PROCESS
};

struct capture {
	struct source source;
	struct session *session;
	struct child child;
	VEC(struct pollfd) watched;
	size_t living; // processes whose end, all together, ends the capture
	uint64_t end_ns;
	sigset_t signals; // the mask as we found it
	bool timer, ended, draining;
};

// Outlives a capture, so that a signal between two is not forgotten.
static volatile sig_atomic_t stop_signal;

static int option_pids(void *field, const char *text, struct error *error)
{
	struct session_scope *scope = field;
	size_t before = scope->pids.count;

	for (const char *at = text; *(at += strspn(at, ", \t\r\n"));) {
		char *end;
		long pid = strtol(at, &end, 10);

		if (end == at || !strchr(", \t\r\n", *end) || pid <= 0 || pid > INT32_MAX)
			return fail(
				error,
				"'%s' is not a list of process IDs; write it like 1234,5678, or use $(pgrep NAME)",
				text);
		vec_push(&scope->pids, (pid_t)pid);
		at = end;
	}
	return scope->pids.count > before ? 0 : fail(error, "it names no process");
}

static int option_seconds(void *field, const char *text, struct error *error)
{
	if (parse_duration(text, NS_PER_SECOND, field, error))
		return -1;
	return *(uint64_t *)field ? 0 : fail(error, "it must be longer than 0");
}

static int option_cgroup(void *field, const char *text, struct error *error)
{
	struct target_options *target = container_of(field, struct target_options, cgroup);
	char *name = parse_trimmed(text);

	snprintf(target->cgroup, sizeof(target->cgroup), "%s", name);
	if (target->scope.cgroup || !*name)
		target->scope.cgroup = fail(error, "name one cgroup; those below it are included");
	else
		target->scope.cgroup = cgroup_open(name, error);
	free(name);
	return target->scope.cgroup < 0 ? -1 : 0;
}

#define TARGET(field) offsetof(struct target_options, field)

const struct option_spec target_option_specs[] = {
	{ 'a', "all-cpus", NULL, "everything that runs, on all CPUs", option_flag, TARGET(all) },
	{ 'C', "cpu", "LIST", "everything that runs on these CPUs, such as 0-3,8", option_cpus,
	  TARGET(scope.cpus) },
	{ 'p', "pid", "PIDS", "these processes, with their threads and children", option_pids,
	  TARGET(scope) },
	{ 'G', "cgroup", "NAME", "this cgroup: a path, a service or a container's ID",
	  option_cgroup, TARGET(cgroup) },
	{ 0, "duration", "TIME", "stop after this long, such as 10s", option_seconds,
	  TARGET(duration_ns) },
	{ 0, "keep-root", NULL, "under sudo, run COMMAND as root too", option_flag,
	  TARGET(keep_root) },
	{ 0 },
};

int capture_hardware(struct pmu_hardware *hardware, struct error *error)
{
	struct module_info info;

	if (diagnosis_reach_module(&info, error))
		return -1;
	*hardware = info.hardware;
	return 0;
}

bool capture_has_target(const struct target_options *target)
{
	const struct session_scope *scope = &target->scope;

	return target->all || scope->pids.count || scope->cgroup || cpuset_count(&scope->cpus);
}

static bool follows_command(const struct target_options *target, char **command)
{
	return command && *command && !capture_has_target(target);
}

bool capture_follows_processes(const struct target_options *target, char **command)
{
	return target->scope.pids.count || target->scope.cgroup || follows_command(target, command);
}

char *capture_describe(const struct target_options *target, char **command)
{
	const struct session_scope *scope = &target->scope;
	char *cpus = cpuset_format(&scope->cpus), *whom, *text;

	if (follows_command(target, command))
		whom = format_string("'%s'", command[0]);
	else if (scope->cgroup)
		whom = format_string("cgroup %s", target->cgroup);
	else if (scope->pids.count > 1)
		whom = format_string("%zu processes", scope->pids.count);
	else if (scope->pids.count)
		whom = format_string("process %d", scope->pids.at[0]);
	else
		whom = copy_string("all processes");
	text = format_string("%s%s%s", whom, *cpus ? " on CPU " : "", cpus);
	free(cpus);
	free(whom);
	return text;
}

static void note_signal(int signal)
{
	stop_signal = signal;
}

// The signals are let in only while we wait, so none is missed and no write is interrupted.
static void catch_signals(struct capture *capture)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = note_signal }, found;
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &found);
		// As under nohup. Shells ignore SIGINT for every background job, and still mean it.
		if (found.sa_handler == SIG_IGN && signals[i] != SIGINT)
			continue;
		sigaction(signals[i], &action, NULL);
		sigaddset(&blocked, signals[i]);
	}
	sigprocmask(SIG_BLOCK, &blocked, &capture->signals);
}

// There is a descriptor for each CPU, and there may be thousands.
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int watch_process(struct capture *capture, pid_t pid, struct error *error)
{
	int fd = pidfd_open(pid, 0);

	if (fd < 0 && errno == ESRCH)
		return fail(error, "there is no process %d", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		return fail(error, "%d is a thread; name its process, the Tgid in /proc/%d/status",
			    pid, pid);
	if (fd < 0)
		return fail(error, "cannot watch process %d: %m", pid);
	vec_push(&capture->watched, (struct pollfd){ .fd = fd, .events = POLLIN });
	capture->living++;
	return 0;
}

static int watch_target(struct capture *capture, const struct target_options *target,
			struct error *error)
{
	while (capture->watched.count < WATCH_FIRST_PROCESS)
		vec_push(&capture->watched, (struct pollfd){ .fd = -1, .events = POLLIN });
	if (capture->child.pid)
		return watch_process(capture, capture->child.pid, error);
	vec_for_each(pid, &target->scope.pids) {
		if (watch_process(capture, *pid, error))
			return -1;
	}
	return 0;
}

static int begin(struct capture *capture, const struct plan *plan,
		 const struct target_options *target, char **command, struct error *error)
{
	struct session_scope scope = target->scope;

	if (target->all && scope.pids.count)
		return fail(error, "-a is everything and -p is some processes; choose one");
	if (scope.cgroup && scope.pids.count)
		return fail(error, "-G is a cgroup and -p is some processes; choose one");
	// First, so that it inherits neither the session nor the raised limit.
	if (command && *command &&
	    child_fork(&capture->child, command, &capture->signals, target->keep_root,
		       target->output_to_stderr, error))
		return -1;
	if (follows_command(target, command)) {
		scope.pids.at = &capture->child.pid;
		scope.pids.count = 1;
		scope.on_exec = true;
	}
	allow_many_files();
	if (watch_target(capture, target, error))
		return -1;
	capture->session = session_open(plan, &scope, error);
	if (!capture->session || session_start(capture->session, error))
		return -1;
	capture->end_ns = target->duration_ns
				  ? session_start_ns(capture->session) + target->duration_ns
				  : UINT64_MAX;
	return capture->child.pid ? child_release(&capture->child, error) : 0;
}

struct capture *capture_start(const struct plan *plan, const struct target_options *target,
			      char **command, struct error *error)
{
	struct capture *capture = allocate(1, sizeof(*capture));

	capture->timer = plan->timer;
	catch_signals(capture);
	if (!begin(capture, plan, target, command, error))
		return capture;
	capture_finish(capture);
	return NULL;
}

struct session *capture_session(struct capture *capture)
{
	return capture->session;
}

static bool is_over(struct capture *capture)
{
	struct pollfd *watched = capture->watched.at;

	for (size_t i = WATCH_FIRST_PROCESS; i < capture->watched.count; i++) {
		if (watched[i].fd >= 0 && watched[i].revents) {
			close(watched[i].fd);
			watched[i].fd = -1;
			capture->ended |= !--capture->living;
		}
	}
	capture->ended |= stop_signal || clock_ns() >= capture->end_ns;
	return capture->ended;
}

// Returns as ppoll() does.
static int poll_until(struct capture *capture, uint64_t until_ns)
{
	uint64_t now = clock_ns(), wait = until_ns > now ? until_ns - now : 0;
	struct timespec timeout = { (time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND) };

	return ppoll(capture->watched.at, capture->watched.count,
		     until_ns == UINT64_MAX ? NULL : &timeout, &capture->signals);
}

enum capture_event capture_wait(struct capture *capture, uint64_t deadline_ns, int input,
				struct error *error)
{
	struct pollfd *watched = capture->watched.at;
	uint64_t until = MIN(deadline_ns, capture->end_ns);
	int ready = 0;

	watched[WATCH_RECORDS].fd = session_fd(capture->session);
	watched[WATCH_INPUT].fd = input;
	// Waking for a look at the target is no reason to drain the rings.
	while (!ready && !is_over(capture)) {
		uint64_t look_ns = session_look(capture->session);

		ready = poll_until(capture, MIN(until, look_ns));
		if (until <= look_ns)
			break;
	}
	if (ready < 0 && errno != EINTR)
		return fail(error, "cannot wait for the capture: %m");
	if (is_over(capture))
		return session_stop(capture->session, error) ? CAPTURE_FAILED : CAPTURE_ENDED;
	if (ready > 0 && watched[WATCH_INPUT].revents)
		return CAPTURE_INPUT;
	if (ready > 0 && watched[WATCH_RECORDS].revents && clock_ns() < deadline_ns)
		return CAPTURE_RECORDS;
	return CAPTURE_DEADLINE;
}

static int read_until_the_end(struct source *source, struct record_run *run, struct error *error)
{
	struct capture *capture = container_of(source, struct capture, source);
	struct source *live = session_source(capture->session);

	for (;;) {
		int result;

		if (!capture->draining && capture->ended)
			return 0;
		if (!capture->draining &&
		    capture_wait(capture, clock_ns() + DRAIN_NS, -1, error) == CAPTURE_FAILED)
			return -1;
		result = live->read(live, run, error);
		capture->draining = result > 0;
		if (result)
			return result;
	}
}

struct source *capture_source(struct capture *capture)
{
	capture->source = *session_source(capture->session);
	capture->source.read = read_until_the_end;
	return &capture->source;
}

static void print_usage(const struct capture *capture)
{
	struct session_usage usage = session_usage(capture->session);
	uint64_t asked = 0;

	vec_for_each(event, &session_source(capture->session)->events)
		asked += event->attr.freq ? event->attr.sample_freq : 0;
	fprintf(stderr, "pmuscope: took %s samples for each busy second",
		text_count((uint64_t)usage.rate).text);
	if (asked)
		fprintf(stderr, " (%s asked for)", text_count(asked).text);
	fprintf(stderr, ", at a cost of %.2f%% of a CPU\n", 100 * usage.overhead);
}

void capture_warn(const struct capture *capture)
{
	struct pmuscope_tally tally = session_tally(capture->session);
	uint64_t unnamed = session_sideband_lost(capture->session);
	uint32_t state = session_state(capture->session);

	if (tally.samples && capture->ended && !capture->timer)
		print_usage(capture);
	if (tally.lost)
		fprintf(stderr,
			"pmuscope: %s samples were lost to full rings; sample less often, or raise --ring\n",
			text_count(tally.lost).text);
	if (tally.skidded > tally.samples / 100)
		fprintf(stderr,
			"pmuscope: %s samples were dropped because their interrupt came after the code had left the CPU\n",
			text_count(tally.skidded).text);
	if (tally.throttles && capture->timer)
		fputs("pmuscope: the kernel held the timer to kernel.perf_event_max_sample_rate, so samples are missing; sample less often\n",
		      stderr);
	else if (tally.throttles)
		fputs("pmuscope: sampling was throttled to its time budget, which --budget raises; the samples carry the longer periods\n",
		      stderr);
	if (unnamed)
		fprintf(stderr,
			"pmuscope: %s reports of processes and mappings were lost, so some samples may lack a name\n",
			text_count(unnamed).text);
	if (state & PMUSCOPE_STATE_STORM)
		fputs("pmuscope: a CPU kept interrupting whatever the period, so it stopped sampling\n",
		      stderr);
	if (state & PMUSCOPE_STATE_DISTURBED)
		fputs("pmuscope: another program took over IBS or uncore counters, so their data ends there\n",
		      stderr);
	if (state & PMUSCOPE_STATE_GUEST)
		fputs("pmuscope: threads that run KVM guests get no precise samples; --no-precise covers them\n",
		      stderr);
}

int capture_finish(struct capture *capture)
{
	int status;

	session_close(capture->session);
	// A second signal, while we wait for a command that ignores the first, ends us.
	sigprocmask(SIG_SETMASK, &capture->signals, NULL);
	if (stop_signal && capture->child.pid)
		signal(stop_signal, SIG_DFL);
	status = child_finish(&capture->child, stop_signal);
	for (size_t i = WATCH_FIRST_PROCESS; i < capture->watched.count; i++) {
		if (capture->watched.at[i].fd >= 0)
			close(capture->watched.at[i].fd);
	}
	vec_free(&capture->watched);
	free(capture);
	return status;
}
