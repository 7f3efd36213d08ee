// SPDX-License-Identifier: GPL-2.0-only
// Tries the recipes of a purpose, from the one that tells the most, until one fits.
#include "cmd/recipes.h"

#include "pmu/design.h"
#include "pmu/event.h"

#define MAX_INGREDIENTS 4

enum need {
	NEED_NOTHING,
	NEED_IBS,
	NEED_RECORDS,
};

struct ingredient {
	const char *name;
	unsigned int frequency;
	// Or a fixed period, this many times shorter than for `branches`: a steered one would
	// credit slow code with the tail of the fast code before it.
	unsigned int divisor;
};

// clang-format off
#define CYCLES { "cycles" }
#define TAKEN { "taken-branches", .divisor = 2 }
#define MISPREDICTS { "branch-misses", 1000 }
// What the periods of IBS are corrected by; see analysis/code.h.
#define USER_OPS { "cpu/event=0xc1,name=retired-ops/u", 1000 }
#define ALL_LOADS { "cpu/mem-loads,ldlat=3/", 2000 }

static const struct recipe {
	enum sampling_purpose purpose;
	enum need need;
	bool exact; // refuse it if the planner has anything to remark, such as taking turns
	struct ingredient ingredients[MAX_INGREDIENTS];
	bool imprecise; // leaves PEBS to the loads: Haswell has it for one event at a time
} recipes[] = {
	// IBS gives execution counts and loads in one stream, and excludes branch records.
	{ SAMPLING_CODE, NEED_IBS, true, { CYCLES, { "mem-loads", 12000 }, MISPREDICTS, USER_OPS } },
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

static int try_recipe(struct plan *plan, const struct recipe *recipe,
		      const struct pmu_hardware *hardware, struct request request,
		      struct sampler_request rate, struct error *error)
{
	struct sampler_request samplers[MAX_INGREDIENTS];

	request.samplers = samplers;
	request.imprecise |= recipe->imprecise;
	for (request.sampler_count = 0; request.sampler_count < MAX_INGREDIENTS &&
					recipe->ingredients[request.sampler_count].name;) {
		const struct ingredient *ingredient = &recipe->ingredients[request.sampler_count];
		struct sampler_request sampler = { .frequency = ingredient->frequency };

		if (rate.period || rate.frequency)
			sampler = rate;
		else if (ingredient->divisor)
			sampler.period = sampling_fixed_period(ingredient->divisor);
		sampler.name = ingredient->name;
		samplers[request.sampler_count++] = sampler;
	}
	if (recipe->need == NEED_RECORDS && !request.branches)
		request.branches = PERF_SAMPLE_BRANCH_ANY;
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
	const bool offered[] = { [NEED_NOTHING] = true,
				 [NEED_IBS] = hardware->cores->slots & IBS_SLOT,
				 [NEED_RECORDS] = hardware->cores->branch_depth };
	struct fp_events fp;

	if (purpose == SAMPLING_ARITHMETIC) {
		fp = recipes_fp_events(hardware);
		request.events = fp.names;
		request.event_count = fp.count;
		// Divides are rare, so IBS sees few of them and needs their exact total.
		for (size_t i = 0; !offered[NEED_RECORDS] && i < fp.count; i++)
			request.pinned_events |= (uint64_t)(fp.counters[i]->check == CHECK_DIV)
						 << i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(recipes); i++) {
		if (recipes[i].purpose == purpose && offered[recipes[i].need] &&
		    !try_recipe(plan, &recipes[i], hardware, request, rate, error))
			return 0;
	}
	return -1;
}
