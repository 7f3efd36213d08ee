// SPDX-License-Identifier: GPL-2.0-only
// What limits a loop.
#pragma once

#include "analysis/callees.h"

// Given the loop's model and the traced steps of an iteration, fills in the figures, the account
// and each instruction's stall. Without `callees`, what it calls is left out.
void loop_judge(struct annotated_loop *loop, struct annotation *annotation,
		const struct region *region, const step_list *path, struct callees *callees);
void loop_free(struct annotated_loop *loop);
// "chain"
const char *cause_key(enum cause cause);
// The key of its limit, or NULL if it has no account.
const char *loop_limit_key(const struct annotated_loop *loop);
