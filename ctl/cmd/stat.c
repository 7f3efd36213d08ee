// SPDX-License-Identifier: GPL-2.0-only
// `stat`: counts events and names the bottleneck, once or at intervals.
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "cmd/capture.h"
#include "cmd/commands.h"
#include "cmd/publisher.h"
#include "pmu/spec.h"
#include "report/counts.h"

// As long as a usual scrape's.
#define PUBLISHING_INTERVAL_NS (15 * NS_PER_SECOND)

struct stat_options {
	string_list events;
	bool metrics;
	bool user, kernel;
	bool per_cpu;
	bool json;
	const char *prometheus;
	uint64_t interval_ns;
	struct target_options target;
};

struct stat_run {
	struct stat_options *options;
	struct pmu_hardware hardware;
	struct machine machine;
	name_list events;
	struct request request;
	struct plan plan;
	char *scope;
	struct counts counts;
	snapshot_list cpus;
	struct publisher publisher;
	uint64_t printed_ns;
};

static int list_events(struct stat_run *run, struct error *error)
{
	struct event_spec spec;

	vec_for_each(text, &run->options->events) {
		if (event_list_split(&run->events, *text, error))
			return fail(error, "--event: %s", error->text);
	}
	if (!run->events.count)
		event_list_defaults(&run->events, &run->hardware);
	vec_for_each(name, &run->events) {
		if (event_spec_parse(&spec, *name, error))
			return -1;
		vec_push(&run->counts.labels, copy_string(spec.label));
	}
	return 0;
}

static char *describe_scope(const struct stat_run *run, char **command)
{
	uint32_t privilege = run->request.privilege;
	char *whom = capture_describe(&run->options->target, command);
	char *text = format_string("%c%s%s", toupper((unsigned char)*whom), whom + 1,
				   privilege == PMUSCOPE_COUNT_USER	? " in user mode"
				   : privilege == PMUSCOPE_COUNT_KERNEL ? " in the kernel"
									: "");

	free(whom);
	return text;
}

static struct capture *try_start(struct stat_run *run, char **command, struct error *error)
{
	plan_free(&run->plan);
	if (plan_build(&run->plan, &run->hardware, &run->request, error))
		return NULL;
	return capture_start(&run->plan, &run->options->target, command, error);
}

static struct capture *start(struct stat_run *run, char **command, struct error *error)
{
	struct stat_options *options = run->options;
	struct request *request = &run->request;
	struct capture *capture;
	struct error first;

	*request = (struct request){
		.events = (const char *const *)run->events.at,
		.event_count = run->events.count,
		.metrics = options->metrics || !options->events.count,
		.per_process = capture_follows_processes(&options->target, command),
		.privilege = (options->user ? PMUSCOPE_COUNT_USER : 0) |
			     (options->kernel ? PMUSCOPE_COUNT_KERNEL : 0),
	};
	// The uncore cannot tell one process from the rest of the machine.
	request->uncore = request->metrics && !request->per_process;
	options->target.scope.interval_ns = options->interval_ns;
	options->target.output_to_stderr = options->json;
	capture = try_start(run, command, error);
	if (capture || !request->uncore || !run->plan.uncore.count)
		return capture;
	// Another program may hold the uncore, which is no reason to go without the cores.
	first = *error;
	request->uncore = false;
	capture = try_start(run, command, error);
	if (capture)
		fprintf(stderr, "pmuscope: counting without the uncore: %s\n", first.text);
	return capture;
}

static void prepare_counts(struct stat_run *run, const struct session *session, char **command)
{
	machine_identify(&run->machine);
	run->scope = describe_scope(run, command);
	run->counts.plan = &run->plan;
	run->counts.request = &run->request;
	run->counts.machine = run->machine.name;
	run->counts.scope = run->scope;
	run->counts.per_cpu = run->options->per_cpu || run->options->prometheus;
	run->counts.bare_cpus = !run->request.metrics && !run->options->json;
	if ((run->request.uncore || run->options->prometheus) && run->plan.uncore.count)
		domains_find(&run->counts.domains, &run->plan, session_cpus(session));
	vec_reserve(&run->cpus, cpuset_count(session_cpus(session)));
	cpuset_for_each(cpu, session_cpus(session))
		vec_push(&run->cpus, (struct snapshots){ .cpu = cpu });
	run->printed_ns = session_start_ns(session);
}

// Prints what was counted since the last time. With an end of 0, the CPUs say when they stopped.
static int print_span(struct stat_run *run, const struct session *session, uint64_t end_ns,
		      struct error *error)
{
	uint64_t stopped_ns = run->printed_ns;

	vec_for_each(cpu, &run->cpus) {
		memcpy(&cpu->before, &cpu->after, session_counts_size(session));
		session_counts(session, cpu->cpu, &cpu->after);
		stopped_ns = MAX(stopped_ns, cpu->after.time_ns);
	}
	end_ns = end_ns ? end_ns : stopped_ns;
	run->counts.downtime_before = run->counts.downtime_after;
	run->counts.downtime_after = session_downtime(session);
	counts_measure(&run->counts, &run->cpus, session_start_ns(session), run->printed_ns,
		       end_ns);
	run->printed_ns = end_ns;
	if (run->options->json)
		json_print(stdout, counts_to_json(&run->counts));
	else if (!run->options->prometheus)
		counts_print(stdout, &run->counts);
	fflush(stdout);
	// A sliver at the end says less than the interval that it would replace.
	if (!run->options->prometheus ||
	    (run->publisher.published &&
	     10 * run->counts.seconds * NS_PER_SECOND < (double)run->options->interval_ns))
		return 0;
	return publisher_write(&run->publisher, &run->counts, error);
}

static int follow(struct stat_run *run, struct capture *capture, struct error *error)
{
	const struct session *session = capture_session(capture);
	uint64_t length = run->options->interval_ns, number = 1;

	while (!ferror(stdout)) {
		uint64_t due = length ? session_interval_due(session, number) : UINT64_MAX;
		enum capture_event event = capture_wait(capture, due, -1, error);
		uint64_t now = clock_ns();

		if (event == CAPTURE_FAILED)
			return -1;
		if (event == CAPTURE_ENDED)
			return print_span(run, session, 0, error);
		if (!length || now < due)
			continue;
		// Intervals that we were too late for become part of this one.
		number += (now - due) / length;
		if (print_span(run, session, session_start_ns(session) + number++ * length, error))
			return -1;
	}
	return 0;
}

static int measure(struct stat_run *run, char **command, struct error *error)
{
	struct capture *capture;
	int failed, status;

	if (list_events(run, error))
		return -1;
	capture = start(run, command, error);
	if (!capture)
		return -1;
	prepare_counts(run, capture_session(capture), command);
	failed = follow(run, capture, error);
	capture_warn(capture);
	status = capture_finish(capture);
	return failed ? -1 : status;
}

static int run_stat(void *options, char **command, struct error *error)
{
	struct stat_run run = { .options = options };
	int status;

	if (run.options->prometheus) {
		if (publisher_open(&run.publisher, run.options->prometheus, error))
			return -1;
		if (!run.options->interval_ns && !*command && !run.options->target.duration_ns)
			run.options->interval_ns = PUBLISHING_INTERVAL_NS;
	}
	if (capture_hardware(&run.hardware, error))
		return -1;
	status = measure(&run, command, error);
	publisher_close(&run.publisher);
	counts_free(&run.counts);
	vec_free(&run.cpus);
	free(run.scope);
	plan_free(&run.plan);
	event_list_free(&run.events);
	return status;
}

#define AT(field) offsetof(struct stat_options, field)

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENTS", "count only these; 'pmuscope list' has the names", option_strings,
	  AT(events) },
	{ 'm', "metrics", NULL, "find the bottleneck too, as without -e", option_flag,
	  AT(metrics) },
	{ 0, "all-user", NULL, "count only in user mode", option_flag, AT(user) },
	{ 0, "all-kernel", NULL, "count only in the kernel", option_flag, AT(kernel) },
	{ 'I', "interval", "MS", "print the counts of each interval", option_milliseconds,
	  AT(interval_ns) },
	{ 'A', "per-cpu", NULL, "add a row for each CPU", option_flag, AT(per_cpu) },
	{ 0, "json", NULL, "print JSON, a line for each interval", option_flag, AT(json) },
	{ 0, "prometheus", "FILE", "keep each CPU's and socket's metrics in this .prom file",
	  option_string, AT(prometheus) },
	{ 0 },
};

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events and name the bottleneck",
	.operands = "[-- COMMAND...]",
	.examples = "pmuscope stat -- ./program\n"
		    "pmuscope stat -e cycles:u,instructions:u -p 1234\n"
		    "pmuscope stat -a -I 1000 --json\n"
		    "pmuscope stat -a --prometheus /var/lib/prometheus/node-exporter/pmuscope.prom",
	.groups = { { specs }, { target_option_specs, AT(target) } },
	.options_size = sizeof(struct stat_options),
	.run = run_stat,
};
