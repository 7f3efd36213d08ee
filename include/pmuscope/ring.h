/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The memory that each CPU of a capture shares with its reader.
 *
 * Map the descriptor given to PMUSCOPE_CMD_OPEN, shared, at PMUSCOPE_MAP_OFFSET(cpu), for
 * PMUSCOPE_MAP_SIZE(ring) bytes. It fails with ENXIO for a CPU outside the capture. The mapping
 * holds a pmuscope_page and then the ring twice over, so that no record is ever split. The
 * descriptor polls readable while a ring is a quarter full, or `arrivals` has not been seen.
 *
 * Rings hold records of linux/perf_event.h, as for an event with sample_id_all and
 * CLOCK_MONOTONIC: PERF_RECORD_SAMPLE, LOST, THROTTLE and UNTHROTTLE. A sample has the fields of
 * pmuscope_sample_type().
 */
#ifndef PMUSCOPE_RING_H
#define PMUSCOPE_RING_H

#include <linux/perf_event.h>
#include <linux/types.h>

#include "netlink.h"

#define PMUSCOPE_DEVICE "/dev/pmuscope"
#define PMUSCOPE_PAGE_SIZE (3 * 4096)
#define PMUSCOPE_MAP_OFFSET(cpu) ((__u64)(cpu) << 28)
#define PMUSCOPE_MAP_SIZE(ring) (PMUSCOPE_PAGE_SIZE + 2 * (__u64)(ring))

/*
 * The raw data of PMUSCOPE_FIELD_OUTCOME, laid out as perf's for IBS. Samples of anything but a
 * branch that IBS tagged have four bytes of zeros instead.
 */
struct pmuscope_outcome {
	__u32 capabilities; /* PMUSCOPE_OUTCOME_HAS_TARGET */
	__u64 control;	    /* zero, as are `memory` and the other bits of `data` */
	__u64 ip;
	__u64 data; /* the other PMUSCOPE_OUTCOME_* */
	__u64 memory[4];
	__u64 target; /* zero unless taken, to an address that the capture may see */
} __attribute__((packed));

#define PMUSCOPE_OUTCOME_HAS_TARGET (1U << 5)
#define PMUSCOPE_OUTCOME_RETURN (1ULL << 34)
#define PMUSCOPE_OUTCOME_TAKEN (1ULL << 35)
#define PMUSCOPE_OUTCOME_MISPREDICTED (1ULL << 36)
#define PMUSCOPE_OUTCOME_BRANCH (1ULL << 37)

static inline __u64 pmuscope_sample_type(__u32 fields, __u32 branches)
{
	__u64 type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

	if (fields & PMUSCOPE_FIELD_CALLCHAIN)
		type |= PERF_SAMPLE_CALLCHAIN;
	if (fields & PMUSCOPE_FIELD_MEMORY)
		type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC;
	if (fields & PMUSCOPE_FIELD_OUTCOME)
		type |= PERF_SAMPLE_RAW;
	if (branches)
		type |= PERF_SAMPLE_BRANCH_STACK;
	return type;
}

/* Idle since time_ns. It has stopped publishing, so as not to wake, until it next runs a task. */
#define PMUSCOPE_STATE_ASLEEP (1U << 0)
/* Offline, suspended, not yet started, or the capture is over. */
#define PMUSCOPE_STATE_STOPPED (1U << 1)
/* Someone else reprogrammed IBS or an uncore unit; its counts end there. */
#define PMUSCOPE_STATE_DISTURBED (1U << 2)
/* Overflows kept coming at the longest period, so this CPU takes no more samples. */
#define PMUSCOPE_STATE_STORM (1U << 3)
/* A KVM guest ran here. PEBS takes no samples of a task from then until it leaves the CPU. */
#define PMUSCOPE_STATE_GUEST (1U << 4)

/*
 * Totals since the capture started, published by the CPU itself at each tick.
 *
 * Active time is in TSC ticks. It passes while the CPU runs a followed process; in a system-wide
 * capture while it is not halted, or all the time without PMUSCOPE_FEATURE_APERF. An event's
 * coverage is the active time of its sets over that of all sets.
 */
struct pmuscope_counts {
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u32 state;   /* PMUSCOPE_STATE_* */
	__u32 reserved;
	__u64 aperf; /* system-wide only: cycles over the active time of all sets */
	/* In the order requested. One CPU of each package or CCX counts for it; add them up. */
	struct pmuscope_uncore_count {
		__u64 count;
		__u64 running_ns;
	} uncore[PMUSCOPE_MAX_UNCORE];
	struct pmuscope_set_counts {
		__u64 active;
		__u64 count[PMUSCOPE_SLOTS];
	} set[PMUSCOPE_MAX_SETS];
};

/* Each counter overflow ends up in exactly one of the first four. */
struct pmuscope_tally {
	__u64 samples;	 /* written to the ring */
	__u64 lost;	 /* the ring was full */
	__u64 skidded;	 /* the interrupt came after the task or the counter had left the CPU */
	__u64 filtered;	 /* IBS tagged an op outside what was asked for */
	__u64 throttles; /* times that periods were stretched to keep the budget */
	/* TSC ticks spent on ticks and NMIs. A handler counts twice, for the entry and exit. */
	__u64 cost;
};

struct pmuscope_page {
	/* Bytes ever written. Load with acquire ordering. */
	__u64 head;
	struct pmuscope_tally tally;
	/* When the capture started. Every CPU ticks at multiples of the tick's length from here. */
	__u64 epoch_ns;
	__u64 tsc_khz;
	/* Grows when any CPU comes online or the machine resumes; perf events do not survive that.
	 */
	__u64 arrivals;
	/* The reader writes only these two. Bytes ever consumed; store with release ordering. */
	__u64 tail __attribute__((aligned(128)));
	__u64 arrivals_seen;
	/* Odd while `counts` changes. A copy is good if this is even and the same before and after.
	 */
	__u32 sequence __attribute__((aligned(128)));
	struct pmuscope_counts counts;
};

#endif
