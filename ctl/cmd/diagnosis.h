// SPDX-License-Identifier: GPL-2.0-only
// What stands between this user and this machine's PMU, and the cure for each.
#pragma once

#include "driver/module.h"

enum finding_level {
	FINDING_FINE,
	FINDING_NOTE,
	FINDING_BLOCKER
};

struct finding {
	const char *check;
	enum finding_level level;
	char text[512];
	const char *cure; // or NULL
};

typedef VEC(struct finding) finding_list;

// Runs every check. Where nothing else is in the way, that includes taking the PMU for a moment.
void diagnosis_run(finding_list *findings);
// Queries the module, loading it if it is installed and we may. Fails with the first blocker.
int diagnosis_reach_module(struct module_info *info, struct error *error);
