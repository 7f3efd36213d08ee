// SPDX-License-Identifier: GPL-2.0-only
// Plans the events that are counted: those asked for by name, and the inputs of the metrics.
#include "pmu/catalog.h"
#include "pmu/layout.h"

struct demand counting_demand(struct schedule *schedule, const struct event *event,
			      uint32_t privilege)
{
	const struct design *design = schedule->pmu->design;
	struct demand demand = {
		.counter = { .config = event->config, .extra = event->extra, .flags = privilege },
		.slots = event_slots(schedule->pmu, event->config),
	};
	struct event companion = { CORE_UNIT };

	if (event_is_paired(design, event->config))
		demand.counter.flags |= PMUSCOPE_COUNT_PAIRED;
	// PERF_METRICS holds fractions of the slots counter. Golden Cove loses the source of a
	// timed load unless another event counts alongside.
	if (demand.slots & METRIC_SLOTS)
		companion.config = EVENT(0x00, 0x04);
	else if (design->bit == GLC && CODE_AND_UMASK(event->config) == design->load_sampler)
		companion.config = EVENT(0x03, 0x82);
	if (companion.config) {
		struct demand other = counting_demand(schedule, &companion, privilege);

		demand.needs = DEMAND_BIT(schedule_demand(schedule, &other));
	}
	return demand;
}

static int add_demand(struct core_layout *core, const struct event *event, uint32_t privilege)
{
	struct demand demand = counting_demand(&core->schedule, event, privilege);

	return schedule_demand(&core->schedule, &demand);
}

static int find_input(void *context, const char *name, struct error *error)
{
	struct core_layout *core = context;
	struct event event;

	if (!event_find(core->schedule.pmu, name, &event))
		return fail(error, "this CPU cannot count %s", name);
	return add_demand(core, &event, core->privilege);
}

static int check_countable(const struct core_pmu *pmu, const struct event *event,
			   struct error *error)
{
	if (event_needs_pebs(pmu->design, event->config))
		return fail(error, "it counts only while it is sampled; use 'pmuscope record'");
	if (event_corrupts_sibling(pmu, event->config))
		return fail(error, "on Haswell it corrupts the sibling thread's counts (erratum "
				   "HSD29); turn SMT off in /sys/devices/system/cpu/smt/control");
	return 0;
}

static int add_uncore_event(struct plan *plan, size_t index, const struct event_spec *spec,
			    const struct event *event, struct error *error)
{
	if (spec->privilege)
		return fail(error, "an uncore unit cannot tell user from kernel");
	plan->layout->uncore.events[index] = uncore_plan_event(plan, event, error);
	return plan->layout->uncore.events[index] < 0 ? -1 : 0;
}

// Returns as event_resolve() does.
static int add_event_to_core(struct plan *plan, size_t core, size_t index,
			     const struct event_spec *spec, uint32_t privilege, struct error *error)
{
	struct layout *layout = plan->layout;
	struct event event;
	int status = event_resolve(&layout->pmus[core], spec, &event, error);

	if (status)
		return status;
	if (event.unit != CORE_UNIT)
		return add_uncore_event(plan, index, spec, &event, error);
	if (check_countable(&layout->pmus[core], &event, error))
		return -1;
	layout->cores[core].events[index] = add_demand(&layout->cores[core], &event, privilege);
	return 0;
}

// Yields the privilege at which the event is counted.
static int add_event(struct plan *plan, const struct request *request, size_t index,
		     struct error *error)
{
	struct event_spec spec;
	uint32_t privilege;
	bool known = false;

	if (event_spec_parse(&spec, request->events[index], error))
		return -1;
	if (spec.ibs)
		return fail(error, "IBS samples but does not count; use 'pmuscope record'");
	privilege = request_privilege(request, spec.privilege);
	plan->layout->uncore.events[index] = NOWHERE;
	for (size_t core = 0; core < plan->core_count; core++) {
		int status;

		plan->layout->cores[core].events[index] = NOWHERE;
		status = add_event_to_core(plan, core, index, &spec, privilege, error);
		if (status < 0)
			return fail(error, "event '%s': %s", spec.text, error->text);
		known |= !status;
	}
	return known ? (int)privilege
		     : catalog_refuse(plan->layout->pmus, plan->core_count, &spec, error);
}

static void compile_metrics(struct core_layout *core)
{
	const struct core_pmu *pmu = core->schedule.pmu;
	struct error error;

	core->program = (struct program){ .rows = pmu->design->bit,
					  .smt = pmu->core->features & PMUSCOPE_FEATURE_SMT,
					  .find_input = find_input,
					  .context = core };
	core->cycles = find_input(core, "cycles", &error);
	for (int metric = 0; metric < METRIC_FIRST_UNCORE; metric++)
		core->ratios[metric] = program_compile(&core->program, metric_info[metric].key);
}

// A bit for each ratio behind these metrics.
static uint64_t ratios_of(const struct core_layout *core, enum metric first, enum metric last)
{
	uint64_t ratios = 0;

	for (enum metric metric = first; metric <= last; metric++) {
		int index = core->ratios[metric];

		if (index != NOWHERE && !core->program.ratios.at[index].unavailable)
			ratios |= core->program.ratios.at[index].uses;
	}
	return ratios;
}

// The inputs that these metrics name themselves.
static demand_mask inputs_of(const struct core_layout *core, enum metric first, enum metric last)
{
	demand_mask inputs = 0;

	for (enum metric metric = first; metric <= last; metric++) {
		if (ratios_of(core, metric, metric))
			inputs |= core->program.ratios.at[core->ratios[metric]].inputs;
	}
	return inputs;
}

typedef VEC(demand_mask) group_list;

// Puts the metrics in one set if the samplers leave room, and otherwise each ratio in one.
static void list_groups(group_list *groups, struct core_layout *core, enum metric first,
			enum metric last)
{
	demand_mask together = inputs_of(core, first, last);

	if (schedule_group(&core->schedule, together, false))
		vec_push(groups, together);
	for (uint64_t left = ratios_of(core, first, last); left; left &= left - 1) {
		demand_mask inputs = core->program.ratios.at[__builtin_ctzll(left)].inputs;

		if (schedule_group(&core->schedule, inputs, true))
			vec_push(groups, inputs);
	}
}

// The verdict's inputs go in the first set, so that even the shortest run has them.
static void schedule_metrics(group_list *groups, struct core_layout *core)
{
	static const enum metric order[][2] = {
		{ METRIC_RETIRING, METRIC_SMT_CONTENTION },
		{ METRIC_RETIRING_ESTIMATE, METRIC_BACKEND_ESTIMATE },
		{ METRIC_IPC, METRIC_CACHE_MPKI },
		{ METRIC_MEMORY_BOUND, METRIC_CORE_BOUND },
		{ METRIC_MISPREDICTS, METRIC_MACHINE_CLEARS },
		{ METRIC_FETCH_LATENCY, METRIC_FETCH_BANDWIDTH },
		{ METRIC_HEAVY_OPERATIONS, METRIC_LIGHT_OPERATIONS },
	};

	core->schedule.everywhere = inputs_of(core, METRIC_IPC, METRIC_IPC);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		list_groups(groups, core, order[i][0], order[i][1]);
}

// Shares that are compared with each other come from the same sets wherever they can.
static void narrow_sets(struct core_layout *core, enum metric first, enum metric last)
{
	uint32_t common = schedule_sets_of(&core->schedule, inputs_of(core, first, last));

	for (enum metric metric = first; common && metric <= last; metric++) {
		if (core->ratios[metric] != NOWHERE)
			core->program.ratios.at[core->ratios[metric]].sets = common;
	}
}

static int schedule_events(struct core_layout *core, const struct request *request,
			   struct error *error)
{
	for (size_t i = 0; i < request->event_count; i++) {
		if (core->events[i] != NOWHERE && request->pinned_events >> i & 1)
			core->schedule.everywhere |= DEMAND_BIT(core->events[i]);
	}
	for (size_t i = 0; i < request->event_count; i++) {
		if (core->events[i] != NOWHERE &&
		    !schedule_group(&core->schedule, DEMAND_BIT(core->events[i]), true))
			return fail(error,
				    "the events up to '%s' need more than %d turns on the "
				    "counters; ask for fewer",
				    request->events[i], PMUSCOPE_MAX_SETS);
	}
	for (size_t i = 0; i < request->event_count; i++) {
		if (core->events[i] != NOWHERE)
			schedule_spread(&core->schedule, DEMAND_BIT(core->events[i]));
	}
	return 0;
}

static int schedule_core(struct core_layout *core, const struct request *request,
			 struct error *error)
{
	group_list groups = { 0 };
	int status;

	compile_metrics(core);
	if (core->cycles < 0)
		return fail(error, "this CPU cannot count cycles");
	if (request->metrics)
		schedule_metrics(&groups, core);
	status = schedule_events(core, request, error);
	vec_for_each(group, &groups)
		schedule_spread(&core->schedule, *group);
	vec_free(&groups);
	vec_for_each(ratio, &core->program.ratios)
		ratio->sets = schedule_sets_of(&core->schedule, ratio->inputs);
	narrow_sets(core, METRIC_RETIRING, METRIC_SMT_CONTENTION);
	narrow_sets(core, METRIC_RETIRING_ESTIMATE, METRIC_BACKEND_ESTIMATE);
	return status;
}

int counting_plan(struct plan *plan, const struct request *request, struct error *error)
{
	uint32_t privileges = 0;

	for (size_t i = 0; i < request->event_count; i++) {
		int privilege = add_event(plan, request, i, error);

		if (privilege < 0)
			return -1;
		privileges |= privilege;
	}
	// Metrics that were not asked for still follow from the events that were: `cycles:u` and
	// `instructions:u` give IPC.
	for (size_t i = 0; i < plan->core_count; i++) {
		struct core_layout *core = &plan->layout->cores[i];

		core->privilege = request_privilege(request, request->metrics ? 0 : privileges);
		if (schedule_core(core, request, error))
			return -1;
	}
	return 0;
}
