/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's last branch records, model-specific and architectural. */
#ifndef PMUSCOPE_INTEL_LBR_H
#define PMUSCOPE_INTEL_LBR_H

#include "cpu.h"

void pmuscope_intel_lbr_probe(struct pmuscope_caps *caps, u64 capabilities);
/* Reads the copy of the registers in an adaptive PEBS record: from, to and info for each. */
pmuscope_branch_reader pmuscope_intel_lbr_read_copy;

#endif
