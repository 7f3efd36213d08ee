// SPDX-License-Identifier: GPL-2.0-only
// Encodes the request for a capture.
#include "driver/request.h"

static void put_counter(struct nlmsghdr *request, const struct plan_counter *counter)
{
	struct nlattr *nest = mnl_attr_nest_start(request, PMUSCOPE_PLAN_COUNTER);

	mnl_attr_put_u32(request, PMUSCOPE_COUNTER_SLOT, counter->slot);
	mnl_attr_put_u32(request, PMUSCOPE_COUNTER_SETS, counter->sets);
	mnl_attr_put_u32(request, PMUSCOPE_COUNTER_FLAGS, counter->flags);
	mnl_attr_put_u64(request, PMUSCOPE_COUNTER_CONFIG, counter->config);
	mnl_attr_put_u64(request, PMUSCOPE_COUNTER_EXTRA, counter->extra);
	mnl_attr_put_u32(request, PMUSCOPE_COUNTER_PERIOD, counter->period);
	mnl_attr_put_u32(request, PMUSCOPE_COUNTER_FREQUENCY, counter->frequency);
	mnl_attr_put_u64(request, PMUSCOPE_COUNTER_ID, counter->id);
	if (counter->source_count)
		mnl_attr_put(request, PMUSCOPE_COUNTER_SOURCES,
			     counter->source_count * sizeof(*counter->sources), counter->sources);
	mnl_attr_nest_end(request, nest);
}

static void put_plan(struct nlmsghdr *request, const struct plan *plan)
{
	struct nlattr *nest;

	for (size_t i = 0; i < plan->core_count; i++) {
		nest = mnl_attr_nest_start(request, PMUSCOPE_OPEN_PLAN);
		mnl_attr_put_u32(request, PMUSCOPE_PLAN_KIND, plan->cores[i].kind);
		vec_for_each(counter, &plan->cores[i].counters)
			put_counter(request, counter);
		mnl_attr_nest_end(request, nest);
	}
	vec_for_each(event, &plan->uncore) {
		nest = mnl_attr_nest_start(request, PMUSCOPE_OPEN_UNCORE);
		mnl_attr_put_u32(request, PMUSCOPE_UNCORE_UNIT, event->unit);
		mnl_attr_put_u64(request, PMUSCOPE_UNCORE_CONFIG, event->config);
		mnl_attr_nest_end(request, nest);
	}
	mnl_attr_put_u32(request, PMUSCOPE_OPEN_FIELDS, plan->fields);
	mnl_attr_put_u32(request, PMUSCOPE_OPEN_BRANCHES, plan->branches);
}

void request_put_capture(struct nlmsghdr *request, const struct plan *plan,
			 const struct session_scope *scope, int device)
{
	size_t words = ARRAY_SIZE(scope->cpus.words);

	while (words > 1 && !scope->cpus.words[words - 1])
		words--;
	put_plan(request, plan);
	mnl_attr_put_u32(request, PMUSCOPE_OPEN_DEVICE, device);
	mnl_attr_put(request, PMUSCOPE_OPEN_CPUS, words * sizeof(uint64_t), &scope->cpus);
	mnl_attr_put_u32(request, PMUSCOPE_OPEN_TICK_US, scope->tick_us);
	mnl_attr_put_u32(request, PMUSCOPE_OPEN_RING, scope->ring_bytes);
	if (scope->budget)
		mnl_attr_put_u32(request, PMUSCOPE_OPEN_BUDGET, scope->budget);
	if (scope->pids.count)
		mnl_attr_put(request, PMUSCOPE_OPEN_PIDS, scope->pids.count * sizeof(pid_t),
			     scope->pids.at);
	if (scope->cgroup)
		mnl_attr_put_u32(request, PMUSCOPE_OPEN_CGROUP, scope->cgroup);
	if (scope->on_exec)
		mnl_attr_put(request, PMUSCOPE_OPEN_ON_EXEC, 0, "");
}
