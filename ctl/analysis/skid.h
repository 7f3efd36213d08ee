// SPDX-License-Identifier: GPL-2.0-only
// Traces imprecise samples of mispredictions back to the branches that missed.
#pragma once

#include "analysis/routes.h"

// Sets `landed` for the sites whose code is known. Returns false, and sets nothing, if the
// interrupts come too late to trace; `guess` accepts that.
bool skid_place(struct routes *routes, const struct branches *branches, site_count_list *sites,
		bool guess);
