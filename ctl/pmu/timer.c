// SPDX-License-Identifier: GPL-2.0-only
// Plans for the kernel's timer, as for one kind of core that counts nothing but its active time.
#include "pmu/timer.h"

#include <string.h>

#include "base/clock.h"
#include "pmu/layout.h"
#include "pmu/spec.h"

// The kernel's timer goes no faster.
#define SHORTEST_PERIOD_NS (NS_PER_SECOND / PMUSCOPE_MAX_FREQUENCY)

bool timer_is_named(const char *event)
{
	struct event_spec spec;
	struct error error;

	return !event_spec_parse(&spec, event, &error) &&
	       (!strcmp(spec.name, "cpu-clock") || !strcmp(spec.name, "task-clock"));
}

static int describe(struct plan_sampler *sampler, const struct request *request,
		    struct error *error)
{
	struct sampler_request rate = request->samplers[0];
	struct event_spec spec;
	uint32_t privilege;

	if (request->sampler_count > 1 || request->branches ||
	    request->fields & PMUSCOPE_FIELD_MEMORY)
		return fail(
			error,
			"a timer's samples hold no branches, data addresses or other events; ask for " TIMER_EVENT
			" alone");
	if (event_spec_parse(&spec, rate.name, error) || samplers_settle_rate(&rate, &spec, error))
		return -1;
	if (spec.precise)
		return fail(error, "a timer has no precise samples; leave out the :p");
	if (rate.period && rate.period < SHORTEST_PERIOD_NS)
		return fail(error, "a timer's period is in nanoseconds, and %d is the least",
			    (int)SHORTEST_PERIOD_NS);
	privilege = request_privilege(request, spec.privilege);
	*sampler = (struct plan_sampler){
		.name = copy_string(spec.label),
		.method = "the kernel's timer",
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_CPU_CLOCK,
			  .exclude_user = !(privilege & PMUSCOPE_COUNT_USER),
			  .exclude_kernel = !(privilege & PMUSCOPE_COUNT_KERNEL),
			  .exclude_idle = 1,
			  .freq = !rate.period,
			  .sample_period = rate.period ?: rate.frequency },
	};
	return 0;
}

int timer_plan(struct plan *plan, const struct request *request, struct error *error)
{
	// Its active time is in nanoseconds.
	struct pmu_hardware hardware = { .core_count = 1, .tsc_khz = NS_PER_MS };
	struct plan_sampler sampler;
	struct layout *layout;

	*plan = (struct plan){ 0 };
	if (cpuset_read(&hardware.cores[0].cpus, CPUSET_ONLINE, error) ||
	    describe(&sampler, request, error))
		return -1;
	layout_start(plan, &hardware, request);
	plan->timer = true;
	vec_push(&plan->samplers, sampler);
	layout = plan->layout;
	layout->cpu.limited = "a timer takes the samples, and nothing is counted";
	layout->cores[0].schedule.set_count = 1;
	for (enum metric metric = 0; metric < METRICS; metric++) {
		layout->uncore.ratios[metric] = NOWHERE;
		if (metric < METRIC_FIRST_UNCORE)
			layout->cores[0].ratios[metric] = NOWHERE;
	}
	return 0;
}
