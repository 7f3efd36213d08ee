// SPDX-License-Identifier: GPL-2.0-only
// starve processes|cgroup, or starve load FILE: sets up a capture, or loads the module, again and
// again, with each allocation failing in its turn. Prints how many there were, and how many
// failures were fatal. It needs the debug kernel.
#include <stdio.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "driver/cgroup.h"
#include "pmu/request.h"
#include "probe.h"

#define PLENTY 1000000

static int countdown;

static void fail_allocation(long nth)
{
	char text[24];

	if (pwrite(countdown, text, snprintf(text, sizeof(text), "%ld", nth), 0) < 0)
		err(1, "fail-nth");
}

// Ends the countdown, and returns what was left of it: 0 if an allocation has failed.
static long allocations_left(void)
{
	char text[24] = "";

	if (pread(countdown, text, sizeof(text) - 1, 0) < 0)
		err(1, "fail-nth");
	fail_allocation(0);
	return strtol(text, NULL, 10);
}

// Between them, the two kinds use every optional part.
static void plan(struct probe *probe, bool cgroup)
{
	static pid_t init = 1;
	bool stacks = cgroup && probe->hardware.cores[0].features & PMUSCOPE_FEATURE_CALL_STACK;
	struct sampler_request sampler = { .name = "cycles", .period = 100003 };
	struct request request = {
		.samplers = &sampler,
		.sampler_count = 1,
		.uncore = true,
		.fields = PMUSCOPE_FIELD_CALLCHAIN,
		.branches = stacks ? PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER
				   : PERF_SAMPLE_BRANCH_ANY,
	};

	if (plan_build(&probe->plan, &probe->hardware, &request, &probe->error))
		errx(1, "%s", probe->error.text);
	cpuset_add(&probe->scope.cpus, 1);
	probe->scope.ring_bytes = cgroup ? PMUSCOPE_MIN_RING : 1 << 17;
	probe->scope.cgroup = cgroup ? cgroup_open("/", &probe->error) : 0;
	probe->scope.pids.at = &init;
	probe->scope.pids.count = !cgroup;
}

static bool set_up(struct probe *probe, struct pmuscope_page **page)
{
	*page = MAP_FAILED;
	probe->device = open(PMUSCOPE_DEVICE, O_RDWR);
	if (probe->device < 0 || probe_open(probe))
		return false;
	*page = probe_map(probe, probe->device, 0);
	return *page != MAP_FAILED && !probe_command(probe, PMUSCOPE_CMD_START);
}

static void tear_down(struct probe *probe, struct pmuscope_page *page, long nth)
{
	struct module_info info;

	netlink_close(&probe->link);
	probe_unmap(probe, page);
	close(probe->device);
	if (module_query(&info, &probe->error) || netlink_open(&probe->link, &probe->error))
		errx(1, "%s", probe->error.text);
	if (info.busy || file_number("/proc/sys/kernel/nmi_watchdog", 0) != 1 ||
	    file_number("/sys/module/pmuscope/refcnt", 1))
		errx(1, "the failure of allocation %ld was not unwound", nth);
}

static void starve_capture(bool cgroup)
{
	static struct probe probe;
	long fatal = 0;

	probe_init(&probe);
	close(probe.device);
	plan(&probe, cgroup);
	for (long nth = 1;; nth++) {
		struct pmuscope_page *page;
		bool started, starved;

		fail_allocation(nth);
		started = set_up(&probe, &page);
		starved = !allocations_left();
		if (!started && !starved)
			errx(1, "after %ld failures: %s", nth - 1, probe.error.text);
		tear_down(&probe, page, nth);
		fatal += !started;
		if (!starved) {
			printf("{\"allocations\": %ld, \"fatal\": %ld}\n", nth - 1, fatal);
			return;
		}
	}
}

// Returns whether it loaded, and unloads it.
static bool load(int file, long nth, long *left)
{
	bool loaded;

	fail_allocation(nth);
	loaded = !syscall(SYS_finit_module, file, "", 0);
	*left = allocations_left();
	if (loaded && syscall(SYS_delete_module, PMUSCOPE_FAMILY, 0))
		err(1, "unloading");
	if (!access(PMUSCOPE_DEVICE, F_OK) || !access("/sys/module/pmuscope", F_OK))
		errx(1, "the failure of allocation %ld was not unwound", nth);
	return loaded;
}

// The caller has turned on the tracepoint of a module's start, and no other.
static bool reached_our_code(int log)
{
	char line[2048];
	bool reached = false;

	while (read(log, line, sizeof(line)) > 0)
		reached = true;
	return reached;
}

// Backwards from the last, because the many before ours are the loader's.
static void starve_load(const char *path)
{
	int file = open(path, O_RDONLY),
	    log = open("/sys/kernel/tracing/trace_pipe", O_RDONLY | O_NONBLOCK);
	long left, ours = 0, fatal = 0, spared = 0;

	for (int warm = 0; warm < 2; warm++) {
		if (!load(file, PLENTY, &left))
			err(1, "%s", path);
	}
	// The loader survives some of its own failures, so one miss is not yet the end.
	for (long nth = PLENTY - left; nth > 0 && spared < 10; nth--) {
		bool loaded, reached;

		reached_our_code(log);
		loaded = load(file, nth, &left);
		reached = reached_our_code(log);
		ours += reached;
		fatal += reached && !loaded;
		spared += !reached;
	}
	printf("{\"allocations\": %ld, \"fatal\": %ld}\n", ours, fatal);
}

int main(int argc, char **argv)
{
	countdown = open("/proc/self/fail-nth", O_RDWR);
	if (argc == 3)
		starve_load(argv[2]);
	else if (argc == 2)
		starve_capture(!strcmp(argv[1], "cgroup"));
	return argc < 2;
}
