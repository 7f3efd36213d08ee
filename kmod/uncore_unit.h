/* SPDX-License-Identifier: GPL-2.0-only */
/* Where an uncore unit's registers are. A unit is some alike boxes, each with some counters. */
#ifndef PMUSCOPE_UNCORE_UNIT_H
#define PMUSCOPE_UNCORE_UNIT_H

#include <linux/types.h>
#include <pmuscope/netlink.h>

#define MAX_BOXES 128

struct pmuscope_unit_layout {
	u32 boxes; /* 0 if the machine lacks the unit */
	u32 counters;
	u32 width;
	u32 select; /* of box 0, counter 0, as is `count` */
	u32 count;
	u32 counter_step;
	u32 box_step;
	int (*box_offset)(u32 box); /* where they are not evenly spaced */
	u64 config_bits;
	u64 enable; /* 0 where any event enables the counter */
	u64 forced; /* set in every selector */
	/* A register for all boxes whose bits must be set, and one in each whose bit must be clear.
	 */
	u32 global;
	u64 global_bits;
	u32 box_control;
	u64 box_freeze;
	bool per_cache;
	bool saturates;
};

void pmuscope_uncore_find_intel(struct pmuscope_unit_layout units[PMUSCOPE_UNITS]);
void pmuscope_uncore_find_amd(struct pmuscope_unit_layout units[PMUSCOPE_UNITS]);

#endif
