// SPDX-License-Identifier: GPL-2.0-only
// Events as people type them, and what they resolve to.
#include "unit.h"

#include "bench.h"
#include "pmu/catalog.h"

#define BOTH (PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL)

static struct bench bench;

static int count_one(const char *cpu, const char *event)
{
	plan_free(&bench.plan);
	bench_init(&bench, cpu, true);
	return bench_plan(&bench, (struct request){ .events = &event, .event_count = 1 });
}

static void spellings_give_their_encoding(void **state)
{
	static const struct {
		const char *cpu, *text;
		uint64_t config, extra;
		uint32_t flags;
	} cases[] = {
		{ "skylake", "branch-misses", 0xc5, 0, BOTH },
		{ "skylake", "  Branch-Misses : U\r\n", 0xc5, 0, PMUSCOPE_COUNT_USER },
		{ "skylake", "branch-instructions:k", 0xc4, 0, PMUSCOPE_COUNT_KERNEL },
		{ "skylake", "cpu-cycles:u:k", 0x3c, 0, BOTH },
		{ "skylake", "BR_MISP_RETIRED.NEAR_TAKEN:upp", 0x20c5, 0, PMUSCOPE_COUNT_USER },
		{ "skylake", "BR_MISP_RETIRED:NEAR_TAKEN:u", 0x20c5, 0, PMUSCOPE_COUNT_USER },
		{ "skylake", "L2_Rqsts.Miss", 0x3f24, 0, BOTH },
		{ "skylake", "uops_issued.any:c=1:i", 0x180010e, 0, BOTH },
		{ "skylake", "r80c5", 0x80c5, 0, BOTH },
		{ "skylake", "R0x5300C5:k", 0xc5, 0, PMUSCOPE_COUNT_KERNEL },
		{ "skylake", "cpu/event=0xc5,umask=0x80/", 0x80c5, 0, BOTH },
		{ "skylake", "CPU/ Event = 0xC3, umask=1, cmask=1, edge /u", 0x10401c3, 0,
		  PMUSCOPE_COUNT_USER },
		{ "skylake", "cpu/uops_issued.any,cmask=2/:k", 0x200010e, 0,
		  PMUSCOPE_COUNT_KERNEL },
		{ "skylake", "cpu/r1c2/", 0x1c2, 0, BOTH },
		{ "skylake", "cpu/event=0xbb,umask=1,offcore_rsp=0x8000000000000001/", 0x1b7,
		  0x8000000000000001, BOTH },
		{ "skylake", "frontend_retired.itlb_miss", 0x1c6, 0x14, BOTH },
		{ "sapphirerapids", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x2a4, 0, BOTH },
		{ "zen4", "cpu/event=0x1a0,umask=0x1e/", 0x100001ea0, 0, BOTH },
		{ "zen4", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc3, 0, BOTH },
		{ "zen4", "fp_ret_sse_avx_ops.div_flops", 0x403, 0, BOTH | PMUSCOPE_COUNT_PAIRED },
		{ "pantherlake", "r80c5", 0x80c5, 0, BOTH },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (count_one(cases[i].cpu, cases[i].text))
			fail_msg("%s", bench.error.text);
		assert_int_equal(bench.plan.cores->counters.count, 1);
		assert_int_equal(bench_event(bench.plan.cores->counters.at), cases[i].config);
		assert_int_equal(bench.plan.cores->counters.at->extra, cases[i].extra);
		assert_int_equal(bench.plan.cores->counters.at->flags, cases[i].flags);
	}
}

static void mistakes_are_explained(void **state)
{
	static const char *const cases[][3] = {
		{ "skylake", "branch-mises", "did you mean branch-misses" },
		{ "skylake", "cylces:u", "did you mean cycles" },
		{ "skylake", "BR_MISP_RETIRD.ALL_BRANCHES", "mean br_misp_retired.all_branches" },
		{ "skylake", "near_return", "br_inst_retired.near_return" },
		{ "zen4", "br_misp_retired.all_branches", "Zen 4 has no event" },
		{ "pantherlake", "uops_issued.any", "raw events" },
		{ "skylake", "page-faults", "counted by the kernel" },
		{ "skylake", "task-clock:u", "sample by it with record" },
		{ "skylake", "cycles:x", "not a modifier" },
		{ "skylake", "cycles:uH", "not a modifier" },
		{ "skylake", "cycles:", "not a modifier" },
		{ "skylake", ":u", "neither a name" },
		{ "skylake", "cpu/umask=1/", "neither a name" },
		{ "skylake", "cpu/event=0xc5", "closing slash" },
		{ "skylake", "gpu/event=1/", "not a PMU" },
		{ "skylake", "cpu/event=1,mask=1/", "not a term" },
		{ "skylake", "cpu/event=1,umask=256/", "up to 0xff" },
		{ "skylake", "cpu/event=banana/", "event:" },
		{ "skylake", "cpu/event=0x1a0/", "not part of" },
		{ "skylake", "cpu/event=0xc5,offcore_rsp=1/", "takes no" },
		{ "skylake", "r1b7", "needs a value" },
		{ "skylake", "r400", "no counter" },
		{ "skylake", "mem_trans_retired.load_latency_gt_32", "only while it is sampled" },
		{ "icelake", "cpu/event=0x3c,any/", "both threads" },
		{ "haswell", "mem-loads", "HSD29" },
		{ "zen4", "cpu/event=0xfff/", "widens" },
		{ "zen4", "ibs_op//", "does not count" },
		{ "zen4", "umc_cas_cmd.all:u", "user from kernel" },
		{ "alderlake", "cpu_atom/topdown.slots/", "has no event" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(count_one(cases[i][0], cases[i][1]), -1);
		assert_contains(bench.error.text, cases[i][2]);
	}
}

static void uncore_events_go_to_their_unit(void **state)
{
	static const struct {
		const char *cpu, *text;
		struct plan_uncore expected;
	} cases[] = {
		{ "skylake", "power/energy-ram/", { PMUSCOPE_UNIT_ENERGY, PMUSCOPE_ENERGY_DRAM } },
		{ "alderlake", "UNC_ARB_TRK_REQUESTS.ALL", { PMUSCOPE_UNIT_ARB, 0x181 } },
		{ "sapphirerapids",
		  "uncore_cha/event=0x35,umask=0xc001fe01/",
		  { PMUSCOPE_UNIT_CHA, 0xc001fe00000135 } },
		{ "zen4", "amd_df/event=0x2df,umask=0x7fe/", { PMUSCOPE_UNIT_DF, 0x20700fedf } },
		{ "zen4", "amd_umc/event=0xa,rdwrmask=2/", { PMUSCOPE_UNIT_UMC, 0x20a } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(count_one(cases[i].cpu, cases[i].text), 0);
		assert_int_equal(bench.plan.uncore.count, 1);
		assert_int_equal(bench.plan.uncore.at->unit, cases[i].expected.unit);
		assert_int_equal(bench.plan.uncore.at->config, cases[i].expected.config);
	}
}

static void lists_split_outside_slashes(void **state)
{
	name_list names = { 0 };
	struct error error;

	assert_int_equal(event_list_split(&names, " a:u, cpu/event=1,umask=2/k,,b,\r\n", &error),
			 0);
	assert_int_equal(names.count, 3);
	assert_string_equal(names.at[0], "a:u");
	assert_string_equal(names.at[1], "cpu/event=1,umask=2/k");
	assert_string_equal(names.at[2], "b");
	assert_int_equal(event_list_split(&names, " , ", &error), -1);
	assert_int_equal(event_list_split(&names, "{a,b}", &error), -1);
	assert_contains(error.text, "braces");
	event_list_free(&names);
}

static void any_text_is_planned_or_refused(void **state)
{
	static const char *const pieces[] = {
		"cpu",	 "/",	 "/",	 ",",	   ":",	     "=", "u",	  "p",
		"event", "0xc5", "r",	 "umask",  "cycles", " ", "name", "99999999999999999999",
		"c",	 ".",	 "\xff", "ibs_op", "amd_df"
	};
	uint64_t seed = 1;
	char text[1024];

	for (int i = 0; i < 3000; i++) {
		char *end = stpcpy(text, "");

		for (uint64_t n = random_below(&seed, i % 100 ? 9 : 50); n; n--)
			end = stpcpy(end, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		if (count_one("zen5", text))
			assert_true(*bench.error.text);
		else
			assert_true(bench.plan.cores->counters.count);
	}
	memset(text, 'a', sizeof(text) - 1);
	text[sizeof(text) - 1] = '\0';
	assert_int_equal(count_one("zen5", text), -1);
	assert_contains(bench.error.text, "longer than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_give_their_encoding),
		cmocka_unit_test(mistakes_are_explained),
		cmocka_unit_test(uncore_events_go_to_their_unit),
		cmocka_unit_test(lists_split_outside_slashes),
		cmocka_unit_test(any_text_is_planned_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
