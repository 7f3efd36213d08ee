// SPDX-License-Identifier: GPL-2.0-only
// The kernel's software timer, which needs neither a PMU nor the module.
#pragma once

#include "pmu/request.h"

#define TIMER_EVENT "cpu-clock"

// Whether an event, as it was typed, means the timer.
bool timer_is_named(const char *event);
// Like plan_build(), for a request whose sampler is the timer. Of the metrics it gives the load.
int timer_plan(struct plan *plan, const struct request *request, struct error *error);
