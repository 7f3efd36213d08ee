// SPDX-License-Identifier: GPL-2.0-only
// What the kernel module says of this machine.
#pragma once

#include <sys/types.h>

#include "pmu/plan.h"

struct module_info {
	char release[32];
	char unusable[256]; // why the module found no PMU; empty if it found one
	bool busy;
	pid_t owner; // with `busy`: who holds the PMU, or 0 if we may not know
	struct pmu_hardware hardware;
};

// Needs no privilege. Fails with errno ENOENT if the module is not loaded.
int module_query(struct module_info *info, struct error *error);
