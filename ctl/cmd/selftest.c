// SPDX-License-Identifier: GPL-2.0-only
// `selftest`: runs the checks and prints them, with what a bug report needs to know of the machine.
#include <sys/utsname.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cmd/capture.h"
#include "cmd/commands.h"
#include "pmu/design.h"
#include "selftest/checks.h"

struct selftest {
	struct pmu_hardware hardware;
	struct machine machine;
	struct utsname system;
	char *microcode;
	check_results results;
	size_t outcomes[CHECK_OUTCOMES];
};

static const char *const outcome_names[] = {
	[CHECK_PASSED] = "pass", [CHECK_FAILED] = "FAIL", [CHECK_SKIPPED] = "skip"
};

static const char *core_name(const struct selftest *test, size_t core)
{
	return cpu_design(test->machine.kinds, test->hardware.cores[core].kind)->name;
}

static void print_text(const struct selftest *test)
{
	const struct cpu *cpu = test->machine.kinds;

	fputs("pmuscope " PMUSCOPE_RELEASE " on Linux ", stdout);
	text_print(stdout, test->system.release, 0);
	printf("\n%s: family %#x, model %#x, stepping %u, microcode %s%s\n", test->machine.name,
	       cpu->family, cpu->model, cpu->stepping, test->microcode ?: "unknown",
	       cpu->hypervisor ? ", under a hypervisor" : "");
	vec_for_each(result, &test->results) {
		const struct pmu_core *core = &test->hardware.cores[result->core];

		if (result == test->results.at || result->core != result[-1].core)
			printf("\n%s, CPU %d: slots %#x, precise %#x, features %#x, %u branch records\n",
			       core_name(test, result->core), result->cpu, core->slots,
			       core->precise_slots, core->features, core->branch_depth);
		printf("  %s  %-20s  %s\n", outcome_names[result->outcome], result->feature,
		       result->detail);
	}
	printf("\n%zu passed, %zu failed, %zu skipped\n", test->outcomes[CHECK_PASSED],
	       test->outcomes[CHECK_FAILED], test->outcomes[CHECK_SKIPPED]);
}

static void print_json(const struct selftest *test)
{
	static const char *const keys[] = { "pass", "fail", "skip" };
	const struct cpu *cpu = test->machine.kinds;
	json_t *checks = json_array();

	vec_for_each(result, &test->results) {
		json_array_append_new(checks,
				      json_pack("{ss ss si ss so}", "feature", result->feature,
						"core", core_name(test, result->core), "cpu",
						result->cpu, "status", keys[result->outcome],
						"detail", json_text(result->detail)));
	}
	json_print(stdout,
		   json_pack("{sb ss so ss si si si so sb so}", "passed",
			     !test->outcomes[CHECK_FAILED], "release", PMUSCOPE_RELEASE, "kernel",
			     json_text(test->system.release), "machine", test->machine.name,
			     "family", cpu->family, "model", cpu->model, "stepping", cpu->stepping,
			     "microcode", json_text(test->microcode), "hypervisor", cpu->hypervisor,
			     "checks", checks));
}

static int run(void *json, char **operands, struct error *error)
{
	struct selftest test = { 0 };

	if (capture_hardware(&test.hardware, error) ||
	    checks_run(&test.results, &test.hardware, error))
		return -1;
	machine_identify(&test.machine);
	uname(&test.system);
	test.microcode = file_first_line("/sys/devices/system/cpu/cpu0/microcode/version");
	vec_for_each(result, &test.results)
		test.outcomes[result->outcome]++;
	(*(bool *)json ? print_json : print_text)(&test);
	free(test.microcode);
	checks_free(&test.results);
	return test.outcomes[CHECK_FAILED] ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct option_spec specs[] = {
	{ 0, "json", NULL, "print JSON", option_flag, 0 },
	{ 0 },
};

const struct command selftest_command = {
	.name = "selftest",
	.summary = "Check each feature on this CPU against code with known answers",
	.examples = "sudo pmuscope selftest\n"
		    "sudo pmuscope selftest --json > selftest.json",
	.groups = { { specs } },
	.options_size = sizeof(bool),
	.run = run,
};
