// SPDX-License-Identifier: GPL-2.0-only
// Splits a loop's measured cycles among their causes, and predicts what curing each would gain.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cause {
	CAUSE_MISPREDICTIONS,
	CAUSE_MISSES, // of loads that no prefetcher foresees
	CAUSE_STORES,
	CAUSE_BANDWIDTH,
	CAUSE_CHAIN,
	CAUSE_CALLS, // the loops of called functions, which have accounts of their own
	CAUSES,
	// These two are verdicts only.
	CAUSE_THROUGHPUT = CAUSES,
	CAUSE_UNCLEAR,
};

// How far waits for memory overlap is not known, so each has a likely cost and a largest one.
struct wait {
	double likely, most;
	double cured; // what the same data would still cost as a dense stream
};

// The evidence, in cycles an iteration. Each figure is what its cause would cost alone.
struct demands {
	double cycles;		  // as measured, with those of called functions
	double noise;		  // the standard error of that, as a share of it
	double work;		  // at full throughput
	double relieved_work;	  // the same without the busiest unit's instructions
	double unrolled_work;	  // the same with less of the loop's own counting and jumping
	double chain;		  // if every load hits
	double chase;		  // the slowest chain with its misses, if it has any
	double mispredicts;	  // their number times their penalty
	double quick_mispredicts; // the same if the loads that they wait for hit
	bool penalty_measured;
	bool chain_feeds_branches; // that are mispredicted
	struct wait loads, stores, streams;
	double callee_loops;
};

// Times the speed.
struct gain {
	double likely, low, high;
};

// The entries, `work` and `unexplained` add up to the measured cycles.
struct account {
	// In the order in which to cure them.
	struct entry {
		enum cause cause;
		double cycles;	      // that its cure saves, after those before it
		struct gain alone;    // with every other cause left as it is
		struct gain together; // with those before it cured too
	} entries[CAUSES];
	size_t count;
	double cycles, work, unexplained;
	struct gain relief; // without the busiest unit's instructions
	enum cause limit;
	bool chain_refuted, work_refuted; // the loop ran faster than they allow
};

void account_settle(struct account *account, const struct demands *demands);
// NULL if the cause costs nothing.
const struct entry *account_entry(const struct account *account, enum cause cause);

static inline double account_cycles(const struct account *account, enum cause cause)
{
	const struct entry *entry = account_entry(account, cause);

	return entry ? entry->cycles : 0;
}
