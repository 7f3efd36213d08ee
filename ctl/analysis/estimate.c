// SPDX-License-Identifier: GPL-2.0-only
// A loop takes as long as its slowest chain or its busiest unit, whichever is longer. Ports that
// several units share, the front end and the scheduler's choices are all left out.
#include "analysis/estimate.h"

#include <math.h>

#include "analysis/path.h"

// A chain that is barely slower than the core's throughput is not worth breaking.
#define CHAIN_MARGIN 1.25
#define MIN_PARALLEL_CHAINS 3
#define GATHER_ELEMENTS 8.0
// A call and its return, to an empty function.
#define CALL_CYCLES 4
// Loads that can wait for their stores side by side, as on Zen 5. On Intel's cores it is fewer.
#define FAILURES_AT_ONCE 4

// Cycles for which the core is busy, before the kinds of work are put to their units.
struct demand {
	double works[WORKS];
	double issue, integers, vectors, loads, vector_loads, stores, vector_stores, taken, calls,
		failures;
};

// How many times over the instruction occupies its unit.
static double parts_of(const struct core_speeds *core, const struct instruction *is)
{
	enum unit unit = work_unit(is->arithmetic.work);

	if (unit == UNIT_GATHERS)
		return is->width / (8.0 * fmax(is->memory.size, 4)) / GATHER_ELEMENTS;
	return fmax(is->width /
			    (double)(unit == UNIT_DIVIDER ? core->divider_bits : core->vector_bits),
		    1);
}

static void add_demand(struct demand *demand, const struct core_speeds *core,
		       const struct instruction *is, double share)
{
	enum work work = is->arithmetic.work;
	double parts = share * parts_of(core, is);
	bool vector = instruction_has_vectors(is);

	demand->works[work] += parts * work_speed(core, work).interval;
	demand->issue += share * (!is->may_fuse + (is->loads && is->stores));
	if (work != WORK_NONE && !is->may_fuse)
		*(vector ? &demand->vectors : &demand->integers) += parts;
	demand->loads += parts * (is->loads || is->stack_change > 0);
	demand->stores += parts * (is->stores || is->stack_change < 0);
	demand->vector_loads += parts * (vector && is->loads);
	demand->vector_stores += parts * (vector && is->stores);
	demand->calls += share * instruction_is_call(is);
}

void estimate_units(double cycles[UNITS], const struct core_speeds *core, const struct flow *flow,
		    const step_list *path)
{
	struct demand demand = { 0 };

	vec_for_each(step, path) {
		if (step->opaque)
			continue;
		add_demand(&demand, core, flow_at(flow, step->instruction), step->share);
		demand.taken += step->share * step_is_taken(path, flow, step - path->at);
		demand.failures += step->share * step->forwarding_fails;
	}
	memset(cycles, 0, UNITS * sizeof(*cycles));
	cycles[UNIT_ISSUE] = demand.issue / core->issue;
	cycles[UNIT_INTEGERS] = demand.integers / core->integers;
	cycles[UNIT_VECTORS] = demand.vectors / core->vectors;
	cycles[UNIT_LOADS] =
		fmax(demand.loads / core->loads, demand.vector_loads / core->vector_loads);
	cycles[UNIT_STORES] =
		fmax(demand.stores / core->stores, demand.vector_stores / core->vector_stores);
	cycles[UNIT_BRANCHES] = demand.taken / core->taken_branches + demand.calls * CALL_CYCLES;
	cycles[UNIT_FORWARDING] = demand.failures * core->failed_forward / FAILURES_AT_ONCE;
	for (enum work work = 0; work < WORKS; work++) {
		enum unit unit = work_unit(work);

		// There is one divider for all its work; other kinds have pipes of their own.
		cycles[unit] = unit == UNIT_DIVIDER ? cycles[unit] + demand.works[work]
						    : fmax(cycles[unit], demand.works[work]);
	}
}

enum unit estimate_busiest(const double cycles[UNITS], enum unit except)
{
	enum unit busiest = !except;

	for (enum unit unit = 0; unit < UNITS; unit++) {
		if (unit != except && cycles[unit] > cycles[busiest])
			busiest = unit;
	}
	return busiest;
}

static void set_latencies(struct step *step, const struct core_speeds *core,
			  const struct instruction *is)
{
	bool vector = instruction_has_vectors(is);

	step->latency = work_speed(core, is->arithmetic.work).latency;
	step->load_latency = vector ? core->vector_load : core->load;
	step->forward_latency = step->forwarding_fails ? core->failed_forward
				: vector	       ? core->vector_forward
						       : core->forward;
	// Only a gather's addresses are needed early; its destination is merged in at the end.
	if (is->arithmetic.work == WORK_GATHER) {
		step->load_latency = step->latency;
		step->latency = 1;
	}
}

void estimate_latencies(const struct core_speeds *core, const struct flow *flow, step_list *path)
{
	vec_for_each(step, path)
		set_latencies(step, core, flow_at(flow, step->instruction));
}

void estimate_blame(struct loop_model *loop, enum unit busiest)
{
	loop->busiest = unit_name(busiest);
	loop->bound_by_issue = busiest == UNIT_ISSUE || busiest == UNIT_FETCH;
	loop->unit = busiest;
}

bool estimate_is_worth_breaking(double chained, double unchained)
{
	return chained >= CHAIN_MARGIN * unchained;
}

void estimate_limit(struct loop_model *loop)
{
	if (!loop->chain.links.count ||
	    !estimate_is_worth_breaking(loop->cycles, loop->throughput_cycles))
		loop->limit = MODEL_THROUGHPUT;
	else if (loop->chain.siblings < MIN_PARALLEL_CHAINS && !loop->overlaps)
		loop->limit = MODEL_CHAIN;
	else
		loop->limit = MODEL_PARALLEL_CHAINS;
}

void estimate_loop(struct loop_model *loop, const struct core_speeds *core, const struct flow *flow,
		   step_list *path)
{
	double cycles[UNITS];
	enum unit busiest;

	*loop = (struct loop_model){ NAN, NAN, .relieved_cycles = NAN };
	if (!path->count)
		return;
	vec_for_each(step, path)
		loop->forwarding_fails |= step->forwarding_fails;
	estimate_latencies(core, flow, path);
	chain_find(&loop->chain, path, flow, NULL);
	estimate_units(cycles, core, flow, path);
	busiest = estimate_busiest(cycles, UNITS);
	estimate_blame(loop, busiest);
	loop->throughput_cycles = cycles[busiest];
	loop->relieved_cycles = cycles[estimate_busiest(cycles, busiest)];
	loop->cycles = fmax(loop->throughput_cycles, loop->chain.cycles);
	estimate_limit(loop);
}
