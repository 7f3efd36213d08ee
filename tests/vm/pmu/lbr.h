// SPDX-License-Identifier: GPL-2.0-only
/* The last-branch record: a ring that filters and freezes, and each vendor's registers for it. */
#pragma once

#include "msr.h"
#include "predictor.h"

#define MAX_LBR_DEPTH 32

/* As the registers hold it. */
struct lbr_entry {
	u64 from;
	u64 to;
	u64 info;
};

struct lbr {
	bool recording; /* enabled and not frozen; the vendor's code decides */
	u64 suppressed; /* in the layout of LBR_SELECT */
	u64 control;	/* LBR_CTL, or AMD's debug extension register */
	u64 top;
	u64 depth;
	u64 last_cycle;
	struct lbr_entry entries[MAX_LBR_DEPTH];
};

void lbr_record(struct lbr *lbr, const struct branch *branch, u64 cycle);
/* AMD also records branches that were followed by mistake, and marks them as not valid. */
void lbr_record_wrong_path(struct lbr *lbr, const struct branch *branch);
/* The entry of this age; 0 is the newest. */
struct lbr_entry *lbr_entry(struct lbr *lbr, unsigned int age);
enum msr_result lbr_access(struct lbr *lbr, struct msr *msr);
