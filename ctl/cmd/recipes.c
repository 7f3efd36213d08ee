// SPDX-License-Identifier: GPL-2.0-only
// Tries the recipes of a purpose, from the one that tells the most, until one fits.
#include "cmd/recipes.h"

#include <sys/param.h>

#include "pmu/design.h"
#include "pmu/event.h"

#define MAX_INGREDIENTS 5
// How far -c makes the companions of the first sampler of `branches` faster or slower.
#define MAX_HASTE 2.0
#define SHORTEST_COMPANION_PERIOD 5003

enum need {
	NEED_NOTHING = 0,
	NEED_IBS = 1,
	NEED_RECORDS = 2,
	NEED_NO_RECORDS = 4,
};

struct ingredient {
	const char *name;
	unsigned int frequency;
	// Or a fixed period, this many times shorter than for `branches`: a steered one would
	// credit slow code with the tail of the fast code before it.
	unsigned int divisor;
	bool bare;
};

// clang-format off
#define CYCLES { "cycles", .bare = true }
#define TAKEN { "taken-branches", .divisor = 2 }
#define MISPREDICTS { "branch-misses", 3000, .bare = true }
// What the periods of IBS are corrected by; see analysis/code.h.
#define USER_OPS { "cpu/event=0xc1,name=retired-ops/u", 1000 }
#define ALL_LOADS { "cpu/mem-loads,ldlat=3/", 2000, .bare = true }
// Stores come in bursts, which a steered period cannot follow.
#define STORES { "mem-stores", .divisor = 1, .bare = true }
// See analysis/site_counts.c for what these are for. AMD's counters run on in IBS's interrupt,
// whose branches would be taken for the interrupted code's; so beside IBS they keep to user mode.
#define BARE_MISPREDICTS { "branch-misses", 8000, .bare = true }
#define BARE_USER_MISPREDICTS { "branch-misses:u", 8000, .bare = true }
#define BARE_OPS { "ibs_op/cnt_ctl=1,name=ibs_op/", .divisor = 1, .bare = true }
#define BARE_USER_TAKEN { "taken-branches:u", 500, .bare = true }

static const struct recipe {
	enum sampling_purpose purpose;
	unsigned int needs;
	bool exact; // refuse it if the planner has anything to remark, such as taking turns
	struct ingredient ingredients[MAX_INGREDIENTS];
	bool imprecise; // leaves PEBS to the loads: Haswell has it for one event at a time
} recipes[] = {
	{ SAMPLING_BRANCHES, NEED_RECORDS | NEED_IBS, true,
	  { { "taken-branches", .divisor = 1 }, BARE_OPS, BARE_USER_MISPREDICTS } },
	{ SAMPLING_BRANCHES, NEED_RECORDS, true, { { "taken-branches", .divisor = 1 }, BARE_MISPREDICTS } },
	// IBS takes the first one's place, and sees one op a sample.
	{ SAMPLING_BRANCHES, NEED_NO_RECORDS | NEED_IBS, true,
	  { { "taken-branches", .divisor = 2 }, BARE_USER_TAKEN, BARE_USER_MISPREDICTS } },
	{ SAMPLING_BRANCHES, NEED_NOTHING, false, { { "taken-branches", .divisor = 1 } } },
	// IBS gives execution counts and loads in one stream, and excludes branch records.
	{ SAMPLING_CODE, NEED_IBS, true, { CYCLES, { "mem-loads", 12000 }, MISPREDICTS, USER_OPS } },
	{ SAMPLING_CODE, NEED_RECORDS, true, { CYCLES, TAKEN, ALL_LOADS, MISPREDICTS, STORES } },
	{ SAMPLING_CODE, NEED_RECORDS, true, { CYCLES, TAKEN, ALL_LOADS, MISPREDICTS } },
	{ SAMPLING_CODE, NEED_RECORDS, true, { CYCLES, TAKEN, ALL_LOADS, MISPREDICTS }, true },
	{ SAMPLING_CODE, NEED_RECORDS, true, { CYCLES, TAKEN, ALL_LOADS }, true },
	{ SAMPLING_CODE, NEED_RECORDS, true, { CYCLES, TAKEN, MISPREDICTS } },
	{ SAMPLING_CODE, NEED_NOTHING, true, { CYCLES, { "instructions" }, MISPREDICTS } },
	{ SAMPLING_CODE, NEED_NOTHING, false, { CYCLES } },
	{ SAMPLING_ARITHMETIC, NEED_RECORDS, true, { { "taken-branches", .divisor = 4 } }, true },
	{ SAMPLING_ARITHMETIC, NEED_IBS, true, { { "ibs_op/cnt_ctl=1/", .divisor = 2 }, USER_OPS } },
	{ SAMPLING_ARITHMETIC, NEED_NOTHING, false, { { "instructions", .divisor = 1 } } },
	// Most ops are not loads, let alone slow ones.
	{ SAMPLING_MEMORY, NEED_IBS, false, { { "mem-loads", 12000 } } },
	{ SAMPLING_MEMORY, NEED_NOTHING, false, { { "mem-loads" }, { "mem-stores" } } },
	{ SAMPLING_MEMORY, NEED_NOTHING, false, { { "mem-loads" } } },
};
// clang-format on

static const struct fp_counter fp_counters[FP_COUNTERS] = {
	{ "fp_arith_inst_retired.scalar_double", CHECK_ALL, 1 },
	{ "fp_arith_inst_retired.scalar_single", CHECK_ALL, 1 },
	{ "fp_arith_inst_retired.128b_packed_double", CHECK_ALL, 2 },
	{ "fp_arith_inst_retired.128b_packed_single", CHECK_ALL, 4 },
	{ "fp_arith_inst_retired.256b_packed_double", CHECK_ALL, 4 },
	{ "fp_arith_inst_retired.256b_packed_single", CHECK_ALL, 8 },
	{ "fp_arith_inst_retired.512b_packed_double", CHECK_ALL, 8 },
	{ "fp_arith_inst_retired.512b_packed_single", CHECK_ALL, 16 },
	{ "fp_ret_sse_avx_ops.add_sub_flops", CHECK_ADD, 1 },
	{ "fp_ret_sse_avx_ops.mult_flops", CHECK_MUL, 1 },
	{ "fp_ret_sse_avx_ops.mac_flops", CHECK_FMA, 0.5 },
	{ "fp_ret_sse_avx_ops.div_flops", CHECK_DIV, 1 },
};

struct fp_events recipes_fp_events(const struct pmu_hardware *hardware)
{
	struct fp_events found = { 0 };
	struct event event;
	struct cpu cpu;

	cpu_identify_current(&cpu);
	for (size_t i = 0; i < ARRAY_SIZE(fp_counters); i++) {
		bool everywhere = true;

		for (size_t core = 0; core < hardware->core_count; core++) {
			struct core_pmu pmu = { &cpu, cpu_design(&cpu, hardware->cores[core].kind),
						&hardware->cores[core] };

			everywhere &= event_find(&pmu, fp_counters[i].event, &event);
		}
		found.names[found.count] = fp_counters[i].event;
		found.counters[found.count] = &fp_counters[i];
		found.count += everywhere;
	}
	return found;
}

static struct sampler_request sampler_of(const struct ingredient *ingredient, bool is_companion,
					 struct sampler_request rate)
{
	struct sampler_request sampler = { ingredient->name, 0, ingredient->frequency,
					   ingredient->bare };
	double haste;

	if (!is_companion && (rate.period || rate.frequency))
		return (struct sampler_request){ ingredient->name, rate.period, rate.frequency,
						 ingredient->bare };
	if (ingredient->divisor)
		sampler.period = sampling_fixed_period(ingredient->divisor);
	if (!rate.period)
		return sampler;
	haste = (double)sampling_fixed_period(1) / (double)rate.period;
	haste = MAX(MIN(haste, MAX_HASTE), 1 / MAX_HASTE);
	sampler.frequency = (uint64_t)((double)sampler.frequency * haste);
	if (sampler.period)
		sampler.period =
			MAX((uint64_t)((double)sampler.period / haste), SHORTEST_COMPANION_PERIOD);
	return sampler;
}

static int try_recipe(struct plan *plan, const struct recipe *recipe,
		      const struct pmu_hardware *hardware, struct request request,
		      struct sampler_request rate, struct error *error)
{
	struct sampler_request samplers[1 + MAX_INGREDIENTS];
	// Records that the user asked for, such as a call stack, go with every sample.
	bool bare = recipe->purpose == SAMPLING_BRANCHES ||
		    (recipe->needs & NEED_RECORDS && !request.branches);

	if (request.sampler_count)
		samplers[0] = request.samplers[0];
	request.samplers = samplers;
	request.imprecise |= recipe->imprecise;
	if (recipe->needs & NEED_RECORDS && !request.branches)
		request.branches = PERF_SAMPLE_BRANCH_ANY;
	for (size_t i = 0; i < MAX_INGREDIENTS && recipe->ingredients[i].name; i++) {
		struct sampler_request *sampler = &samplers[request.sampler_count++];

		*sampler = sampler_of(&recipe->ingredients[i],
				      i && recipe->purpose == SAMPLING_BRANCHES, rate);
		sampler->bare &= bare;
	}
	if (recipe->needs & NEED_IBS && recipe->purpose == SAMPLING_CODE)
		request.fields |= PMUSCOPE_FIELD_OUTCOME;
	if (plan_build(plan, hardware, &request, error))
		return -1;
	if (!recipe->exact || !plan->notes.count)
		return 0;
	plan_free(plan);
	return -1;
}

int recipes_plan(struct plan *plan, enum sampling_purpose purpose,
		 const struct pmu_hardware *hardware, struct request request,
		 struct sampler_request rate, struct error *error)
{
	unsigned int offered = (hardware->cores->slots & IBS_SLOT ? NEED_IBS : 0) |
			       (hardware->cores->branch_depth ? NEED_RECORDS : NEED_NO_RECORDS);
	struct fp_events fp;

	if (purpose == SAMPLING_ARITHMETIC) {
		fp = recipes_fp_events(hardware);
		request.events = fp.names;
		request.event_count = fp.count;
		// Divides are rare, so IBS sees few of them and needs their exact total.
		for (size_t i = 0; offered & NEED_NO_RECORDS && i < fp.count; i++)
			request.pinned_events |= (uint64_t)(fp.counters[i]->check == CHECK_DIV)
						 << i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(recipes); i++) {
		if (recipes[i].purpose == purpose && !(recipes[i].needs & ~offered) &&
		    !try_recipe(plan, &recipes[i], hardware, request, rate, error))
			return 0;
	}
	return -1;
}
