// SPDX-License-Identifier: GPL-2.0-only
// A loop takes as long as its slowest chain or its busiest unit, whichever is longer.
#include "analysis/model.h"

#include <math.h>

#include "pmu/design.h"

// A chain that is barely slower than the core's throughput is not worth breaking.
#define CHAIN_MARGIN 1.2

enum resource {
	RESOURCE_ISSUE,
	RESOURCE_LOADS,
	RESOURCE_STORES,
	RESOURCE_FP,
	RESOURCE_MULTIPLIER,
	RESOURCE_DIVIDER,
	RESOURCES,
};

static uint32_t design_of(const struct origin *origin)
{
	const char *numbers = origin->cpuid ? strpbrk(origin->cpuid, ",-") : NULL;
	unsigned long family, model;
	struct cpu cpu;
	char *end;

	if (origin->live) {
		cpu_identify_current(&cpu);
		return cpu.part->design;
	}
	if (!numbers)
		return 0;
	family = strtoul(numbers + 1, &end, 10);
	model = *end ? strtoul(end + 1, NULL, *end == '-' ? 16 : 10) : 0;
	return part_find(origin_is_amd(origin) ? VENDOR_AMD : VENDOR_INTEL, family, model, 0)
		->design;
}

// How many of each the core can start in a cycle.
static void find_capacity(const struct origin *origin, double capacity[RESOURCES])
{
	uint32_t design = design_of(origin);
	bool wide = design & (GLC_ON | ZEN3_ON);

	capacity[RESOURCE_ISSUE] = design & (LNC | SKT | ZEN5)		? 8
				   : wide || design & CMT		? 6
				   : design & (ICL | GRT | ZEN1 | ZEN2) ? 5
									: 4;
	capacity[RESOURCE_LOADS] = wide ? 3 : 2;
	capacity[RESOURCE_STORES] = wide || design & ICL ? 2 : 1;
	capacity[RESOURCE_FP] = design & ANY_ZEN ? 4 : wide ? 3 : 2;
	capacity[RESOURCE_MULTIPLIER] = design & (LNC | ZEN5) ? 3 : 1;
	capacity[RESOURCE_DIVIDER] = 1;
}

static void add_demand(double demand[RESOURCES], const struct instruction *is, double times)
{
	enum operation operation = is->arithmetic.operation;

	demand[RESOURCE_ISSUE] += times * (!is->may_fuse + (is->loads && is->stores));
	demand[RESOURCE_LOADS] += times * is->loads;
	demand[RESOURCE_STORES] += times * is->stores;
	if (operation == OPERATION_INT_DIV || operation == OPERATION_FP_DIV ||
	    operation == OPERATION_FP_SQRT)
		demand[RESOURCE_DIVIDER] += times * is->arithmetic.latency / 3;
	else if (operation == OPERATION_INT_MUL && is->arithmetic.width == WIDTH_SCALAR)
		demand[RESOURCE_MULTIPLIER] += times;
	else if (operation >= OPERATION_INT_MUL && operation < OPERATIONS)
		demand[RESOURCE_FP] += times;
}

struct model {
	double capacity[RESOURCES];
};

struct model *model_new(const struct origin *origin)
{
	struct model *model = allocate(1, sizeof(*model));

	find_capacity(origin, model->capacity);
	return model;
}

void model_free(struct model *model)
{
	free(model);
}

static void find_throughput(const struct model *model, struct loop_model *loop,
			    const struct flow *flow, const step_list *path)
{
	static const char *const names[RESOURCES] = {
		"instruction issue", "the load units",
		"the store units",   "the vector and floating-point units",
		"the multiplier",    "the divider",
	};
	double demand[RESOURCES] = { 0 };

	vec_for_each(step, path)
		add_demand(demand, flow_at(flow, step->instruction),
			   step->opaque ? 0 : step->share);
	loop->throughput_cycles = loop->relieved_cycles = NAN;
	for (enum resource i = 0; i < RESOURCES && path->count; i++) {
		double cycles = demand[i] / model->capacity[i];

		loop->relieved_cycles =
			fmax(loop->relieved_cycles, fmin(cycles, loop->throughput_cycles));
		if (cycles <= loop->throughput_cycles)
			continue;
		loop->throughput_cycles = cycles;
		loop->busiest = names[i];
		loop->bound_by_issue = i == RESOURCE_ISSUE;
	}
}

void model_loop_roughly(struct model *model, struct loop_model *loop, const struct flow *flow,
			step_list *path)
{
	double *hits = allocate(path->count + 1, sizeof(*hits));

	*loop = (struct loop_model){ .basis = "from a table" };
	for (size_t i = 0; i < path->count; i++)
		hits[i] = NAN;
	chain_find(&loop->chain, path, flow, hits);
	free(hits);
	find_throughput(model, loop, flow, path);
	loop->cycles = path->count ? fmax(loop->chain.cycles, loop->throughput_cycles) : NAN;
	if (loop->chain.cycles >= CHAIN_MARGIN * loop->throughput_cycles)
		loop->limit = loop->chain.siblings > 2 ? MODEL_PARALLEL_CHAINS : MODEL_CHAIN;
}

void model_loop(struct model *model, struct loop_model *loop, const struct flow *flow,
		step_list *path)
{
	model_loop_roughly(model, loop, flow, path);
}

void loop_model_free(struct loop_model *loop)
{
	vec_free(&loop->chain.links);
}

double model_path_cycles(const struct model *model, const struct flow *flow, const step_list *path)
{
	struct loop_model loop;

	find_throughput(model, &loop, flow, path);
	return loop.throughput_cycles;
}
