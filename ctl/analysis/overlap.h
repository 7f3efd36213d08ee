// SPDX-License-Identifier: GPL-2.0-only
// Short inner loops, whose chains overlap from one entry to the next.
#pragma once

#include "analysis/model.h"
#include "analysis/path.h"

// Corrects the model of the flow's loop `inner`. `counts` and `times` are as for path_find().
void overlap_correct(struct model *model, struct loop_model *loop, const struct flow *flow,
		     uint32_t inner, const struct block_count *counts, const double *times);
