// SPDX-License-Identifier: GPL-2.0-only
// Builds a plan from a request: samplers first, since they sit in every set, then what is counted.
#include "pmu/layout.h"

void layout_start(struct plan *plan, const struct pmu_hardware *hardware,
		  const struct request *request)
{
	struct layout *layout = allocate(1, sizeof(*layout));

	*plan = (struct plan){ .layout = layout,
			       .core_count = hardware->core_count,
			       .fields = request->fields };
	if (request->cpu)
		layout->cpu = *request->cpu;
	else
		cpu_identify_current(&layout->cpu);
	layout->hardware = *hardware;
	layout->per_process = request->per_process;
	layout->metrics = request->metrics;
	for (size_t i = 0; i < plan->core_count; i++) {
		const struct pmu_core *core = &layout->hardware.cores[i];

		plan->cores[i].kind = core->kind;
		layout->pmus[i] = (struct core_pmu){ &layout->cpu,
						     cpu_design(&layout->cpu, core->kind), core };
		layout->cores[i].schedule.pmu = &layout->pmus[i];
	}
}

static int finish_core(struct plan *plan, size_t index, struct error *error)
{
	struct schedule *schedule = &plan->layout->cores[index].schedule;

	// A kind of core with nothing to do still needs a set, in which its active time passes.
	if (!schedule->set_count)
		schedule_group(schedule, DEMAND_BIT(plan->layout->cores[index].cycles), true);
	schedule_finish(schedule, &plan->cores[index]);
	if (plan->cores[index].counters.count > PMUSCOPE_MAX_COUNTERS)
		return fail(error, "these events need more than %d counters in all; ask for fewer",
			    PMUSCOPE_MAX_COUNTERS);
	return 0;
}

static int fill(struct plan *plan, const struct request *request, struct error *error)
{
	if (samplers_plan(plan, request, error) || counting_plan(plan, request, error))
		return -1;
	uncore_plan_metrics(plan, request->uncore);
	for (size_t i = 0; i < plan->core_count; i++) {
		if (finish_core(plan, i, error))
			return -1;
	}
	return 0;
}

int plan_build(struct plan *plan, const struct pmu_hardware *hardware,
	       const struct request *request, struct error *error)
{
	*plan = (struct plan){ 0 };
	if (!hardware->core_count)
		return fail(error, "this machine has no performance counters");
	if (request->event_count > REQUEST_MAX_EVENTS)
		return fail(error, "at most %d events can be counted at once", REQUEST_MAX_EVENTS);
	if (request->sampler_count > REQUEST_MAX_SAMPLERS)
		return fail(error, "at most %d events can be sampled at once",
			    REQUEST_MAX_SAMPLERS);
	layout_start(plan, hardware, request);
	if (!fill(plan, request, error))
		return 0;
	plan_free(plan);
	return -1;
}

void plan_free(struct plan *plan)
{
	if (!plan->layout)
		return;
	for (size_t i = 0; i < plan->core_count; i++) {
		vec_free(&plan->cores[i].counters);
		program_free(&plan->layout->cores[i].program);
	}
	vec_for_each(sampler, &plan->samplers)
		free(sampler->name);
	vec_for_each(note, &plan->notes)
		free(*note);
	vec_free(&plan->samplers);
	vec_free(&plan->notes);
	vec_free(&plan->uncore);
	vec_free(&plan->layout->uncore.inputs);
	program_free(&plan->layout->uncore.program);
	free(plan->layout);
	*plan = (struct plan){ 0 };
}

const struct pmu_hardware *plan_hardware(const struct plan *plan)
{
	return &plan->layout->hardware;
}

const char *plan_core_name(const struct plan *plan, size_t core)
{
	return plan->layout->pmus[core].design->name;
}

const struct cpuset *plan_core_cpus(const struct plan *plan, size_t core)
{
	return &plan->layout->hardware.cores[core].cpus;
}

void event_list_defaults(name_list *names, const struct pmu_hardware *hardware)
{
	static const char *const wanted[] = { "cycles",	       "instructions",	   "branches",
					      "branch-misses", "cache-references", "cache-misses" };
	struct event event;
	struct cpu cpu;

	cpu_identify_current(&cpu);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		struct core_pmu pmu = { &cpu, cpu_design(&cpu, hardware->cores->kind),
					hardware->cores };

		if (event_find(&pmu, wanted[i], &event))
			vec_push(names, copy_string(wanted[i]));
	}
}
