// SPDX-License-Identifier: GPL-2.0-only
// `doctor`: prints the diagnosis.
#include "base/json.h"
#include "cmd/commands.h"
#include "cmd/diagnosis.h"

static const char *const levels[] = {
	[FINDING_FINE] = "ok", [FINDING_NOTE] = "note", [FINDING_BLOCKER] = "blocked"
};

static const struct option_spec specs[] = {
	{ 0, "json", NULL, "print JSON", option_flag, 0 },
	{ 0 },
};

static void print_json(const finding_list *findings, bool ready)
{
	json_t *checks = json_array();

	vec_for_each(finding, findings) {
		json_array_append_new(checks,
				      json_pack("{s:s, s:s, s:o, s:o}", "check", finding->check,
						"status", levels[finding->level], "finding",
						json_text(finding->text), "cure",
						json_text(finding->cure)));
	}
	json_print(stdout, json_pack("{s:b, s:o}", "ready", ready, "checks", checks));
}

static void print_text(const finding_list *findings, bool ready)
{
	vec_for_each(finding, findings) {
		printf("%-8s %-12s %s\n", levels[finding->level], finding->check, finding->text);
		if (finding->cure)
			printf("%-8s %-12s cure: %s\n", "", "", finding->cure);
	}
	puts(ready ? "\nReady to profile."
		   : "\nProfiling is blocked here; take the cures from the top. Without a PMU or the module,\n"
		     "top, record and report still sample by a timer, and recordings still open.");
}

static int run(void *json, char **operands, struct error *error)
{
	finding_list findings = { 0 };
	bool ready = true;

	diagnosis_run(&findings);
	vec_for_each(finding, &findings)
		ready &= finding->level != FINDING_BLOCKER;
	(*(bool *)json ? print_json : print_text)(&findings, ready);
	vec_free(&findings);
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Name whatever blocks profiling here, and its cure",
	.examples = "sudo pmuscope doctor\n",
	.groups = { { specs } },
	.options_size = sizeof(bool),
	.run = run,
};
