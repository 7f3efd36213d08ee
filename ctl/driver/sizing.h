// SPDX-License-Identifier: GPL-2.0-only
// The choices that a scope leaves open.
#pragma once

#include "driver/session.h"

struct sizing {
	size_t set_count;
	uint64_t ticks_per_interval;
};

// Also fills in the scope's CPUs, tick and ring size.
int sizing_choose(struct sizing *sizing, struct session_scope *scope, const struct plan *plan,
		  struct error *error);
