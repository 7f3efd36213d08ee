// SPDX-License-Identifier: GPL-2.0-only
// What an interactive feed has yet to do with its samples, which may take longer than a key can
// wait.
#pragma once

#include "analysis/live.h"

struct backlog {
	bool drain;
	bool settle; // the interval is over
};

// Returns 0 once all is done, 1 if a key came first, or -1.
int backlog_work_off(struct backlog *backlog, struct live *live, struct error *error);
