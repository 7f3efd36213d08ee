// SPDX-License-Identifier: GPL-2.0-only
// Lays the tallies over a function's code: an annotation that has nothing explained yet.
#pragma once

#include "analysis/annotation.h"

// The function must be one that `code` has samples of.
void overlay_open(struct annotation *annotation, const struct code *code, uint32_t function,
		  struct model *model);
void overlay_close(struct annotation *annotation);
