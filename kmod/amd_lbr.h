/* SPDX-License-Identifier: GPL-2.0-only */
/* AMD's last branch records, LbrExtV2. */
#ifndef PMUSCOPE_AMD_LBR_H
#define PMUSCOPE_AMD_LBR_H

#include "pmu.h"

/* Takes EAX and EBX of CPUID leaf 0x80000022. */
void pmuscope_amd_lbr_probe(struct pmuscope_caps *caps, u32 features, u32 sizes);

#endif
