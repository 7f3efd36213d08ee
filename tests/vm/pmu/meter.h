// SPDX-License-Identifier: GPL-2.0-only
/* The emulator's own tallies, which do not depend on how the PMU is programmed. */
#pragma once

#include "port.h"
#include "predictor.h"

extern u64 tallies[TALLIES];

/* Counts one branch in user mode, if it is of a kind that can be mispredicted. */
void meter_site(const struct branch *branch);
u64 meter_answer(enum port_request request, u32 argument);
