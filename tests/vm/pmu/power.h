// SPDX-License-Identifier: GPL-2.0-only
/* APERF, MPERF and the RAPL energy counters. */
#pragma once

#include "msr.h"

enum msr_result power_access(unsigned int cpu, struct msr *msr);
