// SPDX-License-Identifier: GPL-2.0-only
// Changes to a copy of a stage's probe, each of which takes one limit away.
#pragma once

#include "analysis/stage.h"

// Passes that are joined to do without their taken branches.
#define UNROLLED 4

// Cuts what passes from one iteration to the next. Returns whether there was anything.
bool variant_cut_chains(const struct stage *stage, struct probe *probe);
// Returns whether the unit had any work to take away.
bool variant_relieve(const struct stage *stage, struct probe *probe, enum unit unit);
