// SPDX-License-Identifier: GPL-2.0-only
// Plans keep to the hardware's rules, and pick the samplers that they should.
#include "unit.h"

#include <stdio.h>

#include "bench.h"
#include "pmu/catalog.h"

#define ANY_BRANCH PERF_SAMPLE_BRANCH_ANY

static struct bench bench;

static void use(const char *cpu, bool smt)
{
	plan_free(&bench.plan);
	bench_init(&bench, cpu, smt);
}

static struct core_pmu pmu_of(size_t core)
{
	const struct cpu *cpu = &bench.machine.kinds[core];

	return (struct core_pmu){ cpu, cpu->design, &bench.hardware.cores[core] };
}

static uint32_t occupied(const struct plan_counter *counter)
{
	return (counter->flags & PMUSCOPE_COUNT_PAIRED ? 3U : 1U) << counter->slot;
}

// The second offcore event has the constraints of the first.
static uint64_t first_spelling(const struct design *design, uint64_t event)
{
	bool second = design->offcore[1] && CODE_AND_UMASK(event) == design->offcore[1];

	return second ? event ^ design->offcore[0] ^ design->offcore[1] : event;
}

static void check_counter(const struct core_pmu *pmu, const struct plan_core *plan,
			  const struct plan_counter *counter)
{
	uint64_t event = first_spelling(pmu->design, bench_event(counter));
	enum extra_register extra = event_register(pmu->design, event);
	uint32_t with_slots = 0;

	assert_int_equal(occupied(counter) & ~pmu->core->slots, 0);
	if (counter->slot != PMUSCOPE_SLOT_IBS)
		assert_true(event_slots(pmu, event) >> counter->slot & 1);
	if (counter->flags & PMUSCOPE_COUNT_PRECISE)
		assert_true(pmu->core->precise_slots >> counter->slot & 1);
	vec_for_each(other, &plan->counters) {
		if (other == counter || !(other->sets & counter->sets))
			continue;
		assert_int_equal(occupied(other) & occupied(counter), 0);
		if (extra == EXTRA_OFFCORE
			    ? CODE_AND_UMASK(other->config) == CODE_AND_UMASK(counter->config)
			    : extra && event_register(pmu->design, other->config) == extra)
			assert_int_equal(other->extra, counter->extra);
		if (pmu->design->bit & (HSW | BDW))
			assert_false(other->flags & counter->flags & PMUSCOPE_COUNT_PRECISE);
		if (1U << other->slot == FIXED_SLOT(3) && other->flags == counter->flags)
			with_slots |= other->sets;
	}
	if (counter->slot >= PMUSCOPE_SLOT_METRIC)
		assert_int_equal(counter->sets & ~with_slots, 0);
}

// Returns the first kind of core's sets.
static uint32_t plan_and_check(struct request request)
{
	uint32_t sets = 0;

	if (bench_plan(&bench, request))
		fail_msg("%s: %s", bench.machine.name, bench.error.text);
	for (size_t core = bench.plan.core_count; core--;) {
		struct core_pmu pmu = pmu_of(core);

		sets = 0;
		vec_for_each(counter, &bench.plan.cores[core].counters) {
			check_counter(&pmu, &bench.plan.cores[core], counter);
			sets |= counter->sets;
		}
		assert_true(sets && !(sets & (sets + 1)));
	}
	return sets;
}

static const struct plan_counter *sampler_counter(size_t core, size_t sampler)
{
	vec_for_each(counter, &bench.plan.cores[core].counters) {
		if (counter->id == plan_sample_id(sampler))
			return counter;
	}
	fail_msg("sampler %zu has no counter", sampler);
	abort();
}

static double own_code(const void *context, uint64_t event, int set)
{
	return 1 + (double)(event & 0xff);
}

static void check_counted(size_t core, const char *const *names, size_t count)
{
	static struct pmuscope_counts counts;
	struct core_pmu pmu = pmu_of(core);
	struct interval interval;

	memset(&counts, 0, sizeof(counts));
	bench_run(&bench.plan.cores[core], 1000000, own_code, NULL, &counts);
	bench_interval(&interval, &bench.plan, (int)core, &counts);
	for (size_t i = 0; i < count; i++) {
		struct count found = interval_count(&interval, i);
		struct event event;

		// These have a second spelling, with another code.
		if (!event_find(&pmu, names[i], &event) || !(event.config & 0xff) ||
		    event_register(pmu.design, event.config) == EXTRA_OFFCORE)
			continue;
		assert_null(found.total.unavailable);
		assert_float_equal(found.total.number / 1000000, own_code(NULL, event.config, 0),
				   0.01);
	}
}

static void random_requests_keep_to_the_rules(void **state)
{
	static const char *const cpus[] = { "haswell",	 "skylake",   "icelake", "sapphirerapids",
					    "alderlake", "lunarlake", "zen2",	 "zen4" };
	static const struct sampler_request samplers[] = {
		{ "cycles" }, { "branch-misses:u" }, { "instructions", 100003 }, { "mem-loads" }
	};
	uint64_t seed = 7;

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		catalog events = { 0 };
		struct core_pmu pmu;

		use(cpus[i], false);
		pmu = pmu_of(0);
		catalog_add(&events, &pmu);
		for (int round = 0; round < 40; round++) {
			const char *names[24];
			size_t count = 0, wanted = random_below(&seed, ARRAY_SIZE(names));
			size_t first = random_below(&seed, ARRAY_SIZE(samplers));
			size_t sampled = random_below(&seed, ARRAY_SIZE(samplers) - first + 1);

			while (count < wanted) {
				struct catalog_entry *entry =
					&events.at[random_below(&seed, events.count)];
				struct event event;

				assert_true(event_find(&pmu, entry->name, &event));
				if (event.unit == CORE_UNIT &&
				    !event_needs_pebs(pmu.design, event.config))
					names[count++] = entry->name;
			}
			plan_and_check((struct request){ names, count, samplers + first, sampled,
							 .metrics = round % 2 });
			check_counted(0, names, count);
		}
		catalog_free(&events);
	}
}

static void the_live_view_fits_every_cpu(void **state)
{
	static const struct sampler_request samplers[] = { { "cycles" }, { "taken-branches" } };
	const struct part *part;

	for (size_t i = 0; (part = part_at(i / 2)); i++) {
		size_t count = part->design & (ZEN1 | OTHER_INTEL) ? 1 : 2;
		uint32_t sets;

		use(part->name, i % 2);
		sets = plan_and_check((struct request){ .samplers = samplers,
							.sampler_count = count,
							.metrics = true,
							.uncore = true,
							.branches = count > 1 ? ANY_BRANCH : 0 });
		assert_true(sets < 1 << 10);
		for (size_t sampler = 0; sampler < count; sampler++) {
			// Haswell's split of the back end has a ratio that takes all four counters.
			if (!(part->design & (HSW | BDW)))
				assert_int_equal(sampler_counter(0, sampler)->sets, sets);
		}
		assert_int_equal(bench.plan.notes.count, part->design == TNT);
	}
}

static void events_that_fit_never_take_turns(void **state)
{
	// In this order, first-fit alone would leave the last two without their counters.
	static const char *const events[] = { "branches",
					      "branch-misses",
					      "cycles",
					      "instructions",
					      "ref-cycles",
					      "l1d_pend_miss.pending",
					      "inst_retired.prec_dist" };

	use("haswell", false);
	assert_int_equal(plan_and_check((struct request){ events, ARRAY_SIZE(events) }), 1);
}

static void extra_registers_are_shared_or_rotated(void **state)
{
	static const char *const events[] = { "cpu/r1b7,offcore_rsp=1/u",
					      "cpu/r1b7,offcore_rsp=1/k", "cpu/r1b7,offcore_rsp=2/",
					      "cpu/r1b7,offcore_rsp=4/" };
	static const char *const frontend[] = { "frontend_retired.dsb_miss",
						"frontend_retired.l1i_miss" };

	use("skylake", false);
	assert_int_equal(plan_and_check((struct request){ events, 3 }), 1);
	assert_int_equal(plan_and_check((struct request){ events, 4 }), 3);
	assert_int_equal(plan_and_check((struct request){ frontend, 2 }), 3);
}

static void pairs_take_two_counters(void **state)
{
	static const char *const events[] = { "r103", "r203", "r403", "r803" };

	use("zen4", false);
	assert_int_equal(plan_and_check((struct request){ events, 3 }), 1);
	assert_int_equal(plan_and_check((struct request){ events, 4 }), 3);
}

static void too_many_events_are_refused(void **state)
{
	char texts[REQUEST_MAX_EVENTS + 1][40];
	const char *events[ARRAY_SIZE(texts)];

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		snprintf(texts[i], sizeof(texts[i]), "cpu/r1c6,frontend=%zu/", i + 1);
		events[i] = texts[i];
	}
	use("skylake", false);
	assert_int_equal(plan_and_check((struct request){ events, 32 }), UINT32_MAX);
	assert_int_equal(bench_plan(&bench, (struct request){ events, 33 }), -1);
	assert_contains(bench.error.text, "32 turns");
	assert_int_equal(bench_plan(&bench, (struct request){ events, ARRAY_SIZE(events) }), -1);
	assert_contains(bench.error.text, "at most 64");
}

static void samplers_are_precise_wherever_they_can_be(void **state)
{
	static const struct {
		const char *cpu, *event;
		size_t core;
		const char *method;
		uint32_t slot;
		uint64_t config, extra;
	} cases[] = {
		{ "skylake", "cycles", 0, "PEBS", 1, 0x108001c0 },
		{ "skylake", "instructions", 0, "PEBS", 1, 0x01c0 },
		{ "skylake", "branch-misses", 0, "PEBS", 3, 0x04c5 },
		{ "skylake", "cache-misses", 0, "counter overflow", 3, 0x412e },
		{ "skylake", "mem-loads", 0, "PEBS", 3, 0x01cd, 30 },
		{ "skylake", "cpu/mem-loads,ldlat=100/", 0, "PEBS", 3, 0x01cd, 100 },
		{ "skylake", "mem-stores", 0, "PEBS", 3, 0x82d0 },
		{ "icelake", "instructions", 0, "PEBS", PMUSCOPE_SLOT_FIXED, 0 },
		{ "sapphirerapids", "cycles", 0, "PEBS", 0, 0x003c },
		{ "sapphirerapids", "mem-loads", 0, "PEBS", 7, 0x01cd, 30 },
		{ "sapphirerapids", "mem-stores", 0, "PEBS", 0, 0x02cd },
		{ "alderlake", "taken-branches", 1, "PEBS", 0, 0xc0c4 },
		{ "alderlake", "mem-loads", 1, "PEBS", 0, 0x05d0, 30 },
		{ "zen1", "cycles", 0, "counter overflow", 5, 0x76 },
		{ "zen4", "cycles", 0, "IBS", PMUSCOPE_SLOT_IBS, 0 },
		{ "zen4", "instructions", 0, "counter overflow", 5, 0xc0 },
		{ "zen4", "mem-loads", 0, "IBS", PMUSCOPE_SLOT_IBS, PMUSCOPE_IBS_COUNT_OPS },
		{ "zen4", "ibs_op/cnt_ctl=1/", 0, "IBS", PMUSCOPE_SLOT_IBS,
		  PMUSCOPE_IBS_COUNT_OPS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sampler_request sampler = { cases[i].event };
		const struct plan_counter *counter;

		use(cases[i].cpu, false);
		assert_int_equal(plan_and_check((struct request){ .samplers = &sampler,
								  .sampler_count = 1 }),
				 1);
		counter = sampler_counter(cases[i].core, 0);
		assert_string_equal(bench.plan.samplers.at->method, cases[i].method);
		assert_int_equal(counter->slot, cases[i].slot);
		assert_int_equal(counter->config, cases[i].config);
		assert_int_equal(counter->extra, cases[i].extra);
		assert_int_equal(counter->frequency, SAMPLER_DEFAULT_FREQUENCY);
	}
}

static int sample(const char *cpu, const char *event, uint64_t period, struct request request)
{
	struct sampler_request sampler = { event, period };

	use(cpu, false);
	request.samplers = &sampler;
	request.sampler_count = 1;
	return bench_plan(&bench, request);
}

static void precision_can_be_declined_and_demanded(void **state)
{
	struct request imprecise = { .imprecise = true };

	assert_int_equal(sample("skylake", "cycles", 0, imprecise), 0);
	assert_int_equal(sampler_counter(0, 0)->slot, PMUSCOPE_SLOT_FIXED + 1);
	assert_int_equal(bench.plan.samplers.at->attr.precise_ip, 0);
	assert_int_equal(sample("zen4", "cycles", 0, imprecise), 0);
	assert_int_equal(sampler_counter(0, 0)->config, 0x76);
	assert_int_equal(sample("skylake", "cycles:p", 0, imprecise), 0);
	assert_int_equal(bench.plan.samplers.at->attr.precise_ip, 2);
	assert_int_equal(sample("skylake", "cache-misses:p", 0, imprecise), -1);
	assert_contains(bench.error.text, "cannot sample it precisely");
	assert_int_equal(sample("zen4", "branches:p", 0, imprecise), -1);
	assert_contains(bench.error.text, "only cycles and ops");
	assert_int_equal(sample("zen1", "mem-loads", 0, imprecise), -1);
	assert_contains(bench.error.text, "no IBS");
}

static void periods_keep_to_their_limits(void **state)
{
	struct request plain = { 0 };

	assert_int_equal(sample("broadwell", "instructions", 100003, plain), 0);
	assert_int_equal(sampler_counter(0, 0)->period, 99968);
	assert_int_equal(bench.plan.samplers.at->attr.sample_period, 99968);
	assert_int_equal(sample("zen4", "cycles", 100003, plain), 0);
	assert_int_equal(sampler_counter(0, 0)->period, 100000);
	assert_int_equal(sample("zen4", "cycles", 1000, plain), 0);
	assert_string_equal(bench.plan.samplers.at->method, "counter overflow");
	assert_int_equal(sample("skylake", "cpu/cycles,period=5000/", 100003, plain), 0);
	assert_int_equal(sampler_counter(0, 0)->period, 5000);
	assert_int_equal(sample("skylake", "cycles", 127, plain), -1);
	assert_contains(bench.error.text, "from 128");
}

static void branch_records_come_from_lbr_or_ibs(void **state)
{
	struct request branches = { .branches = ANY_BRANCH };

	assert_int_equal(sample("zen4", "cycles", 0, branches), 0);
	assert_string_equal(bench.plan.samplers.at->method, "counter overflow");
	assert_int_equal(bench.plan.branches,
			 ANY_BRANCH | PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL);
	assert_int_equal(sample("skylake", "taken-branches:u", 0, branches), 0);
	assert_int_equal(bench.plan.branches, ANY_BRANCH | PERF_SAMPLE_BRANCH_USER);
	assert_int_equal(sample("zen2", "taken-branches", 0, branches), 0);
	assert_int_equal(sampler_counter(0, 0)->slot, PMUSCOPE_SLOT_IBS);
	assert_int_equal(sampler_counter(0, 0)->config, PMUSCOPE_IBS_COUNT_OPS);
	assert_int_equal(sample("zen3", "cycles", 0, branches), 0);
	assert_string_equal(bench.plan.samplers.at->name, "ibs_op");
	assert_int_equal(sample("zen3", "branch-misses", 0, branches), -1);
	assert_int_equal(sample("zen1", "cycles", 0, branches), -1);
	assert_contains(bench.error.text, "no branch records");
}

static void load_samplers_get_their_sources_and_companion(void **state)
{
	struct request memory = { .fields = PMUSCOPE_FIELD_MEMORY };
	union perf_mem_data_src source;

	assert_int_equal(sample("alderlake", "mem-loads", 0, memory), 0);
	assert_int_equal(bench.plan.cores[0].counters.count, 2);
	assert_int_equal(bench.plan.cores[0].counters.at[0].config, 0x8203);
	assert_int_equal(bench.plan.cores[1].counters.count, 1);
	// Code 6 is a clean line in another core's cache to the P-core, and a modified one to the
	// E.
	source.val = sampler_counter(0, 0)->sources[6];
	assert_int_equal(source.mem_snoop, PERF_MEM_SNOOP_HIT);
	source.val = sampler_counter(1, 0)->sources[6];
	assert_int_equal(source.mem_snoop, PERF_MEM_SNOOP_HITM);
	assert_int_equal(source.mem_op, PERF_MEM_OP_LOAD);
	assert_int_equal(sample("lunarlake", "mem-stores", 0, memory), 0);
	assert_int_equal(sampler_counter(0, 0)->source_count, 32);
	source.val = sampler_counter(0, 0)->sources[0x11];
	assert_int_equal(source.mem_lvl_num, PERF_MEM_LVLNUM_RAM);
	assert_int_equal(source.mem_op, PERF_MEM_OP_STORE);
}

static void samplers_that_collide_take_turns(void **state)
{
	static const struct sampler_request both[] = { { "mem-loads" }, { "mem-stores" } };
	static const struct sampler_request plain[] = { { "cycles" }, { "instructions" } };

	use("haswell", false);
	assert_int_equal(plan_and_check((struct request){ .samplers = both, .sampler_count = 2 }),
			 3);
	assert_contains(bench.plan.notes.at[0], "part of the time");
	use("zen4", false);
	assert_int_equal(plan_and_check((struct request){ .samplers = both, .sampler_count = 2 }),
			 1);
	assert_int_equal(bench.plan.cores->counters.count, 1);
	use("skylake", false);
	assert_int_equal(plan_and_check((struct request){ .samplers = both, .sampler_count = 2 }),
			 1);
	assert_int_equal(plan_and_check((struct request){ .samplers = plain, .sampler_count = 2 }),
			 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_requests_keep_to_the_rules),
		cmocka_unit_test(the_live_view_fits_every_cpu),
		cmocka_unit_test(events_that_fit_never_take_turns),
		cmocka_unit_test(extra_registers_are_shared_or_rotated),
		cmocka_unit_test(pairs_take_two_counters),
		cmocka_unit_test(too_many_events_are_refused),
		cmocka_unit_test(samplers_are_precise_wherever_they_can_be),
		cmocka_unit_test(precision_can_be_declined_and_demanded),
		cmocka_unit_test(periods_keep_to_their_limits),
		cmocka_unit_test(branch_records_come_from_lbr_or_ibs),
		cmocka_unit_test(load_samplers_get_their_sources_and_companion),
		cmocka_unit_test(samplers_that_collide_take_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
