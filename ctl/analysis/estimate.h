// SPDX-License-Identifier: GPL-2.0-only
// A loop's model from the table of its core's design.
#pragma once

#include "analysis/model.h"

// The cycles of an iteration that each unit is busy for.
void estimate_units(double cycles[UNITS], const struct core_speeds *core, const struct flow *flow,
		    const step_list *path);
// Of those, leaving one out, which may be UNITS.
enum unit estimate_busiest(const double cycles[UNITS], enum unit except);
void estimate_latencies(const struct core_speeds *core, const struct flow *flow, step_list *path);
// Does that, and fills in all but the basis.
void estimate_loop(struct loop_model *loop, const struct core_speeds *core, const struct flow *flow,
		   step_list *path);
void estimate_blame(struct loop_model *loop, enum unit busiest);
bool estimate_is_worth_breaking(double chained, double unchained);
// Sets the limit by the figures.
void estimate_limit(struct loop_model *loop);
