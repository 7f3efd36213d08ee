// SPDX-License-Identifier: GPL-2.0-only
// What a loop would take if nothing missed or was mispredicted, and what sets that.
#pragma once

#include "analysis/chain.h"
#include "pmu/speed.h"
#include "profile/origin.h"

// Figures are cycles an iteration, predicted without the measured ones; NaN for an empty path.
struct loop_model {
	double cycles;
	double throughput_cycles; // with every loop-carried chain broken, loop counters aside
	const char *busiest;	  // the unit that sets that: "the divider", "instruction issue"
	enum unit unit;		  // the same
	bool bound_by_issue;	  // that unit is one which every instruction needs
	double relieved_cycles;	  // once that unit's instructions are dropped: the next limit
	struct chain chain;	  // the slowest, with L1 latencies; a loop counter is none
	enum model_limit {
		MODEL_THROUGHPUT,
		MODEL_CHAIN,
		MODEL_PARALLEL_CHAINS,
	} limit;
	bool overlaps; // it is short, and the core runs the chains of several entries at once
	bool forwarding_fails; // a load waits for stores that cannot hand it their data
	bool measured;	       // on this CPU, and not taken from the table
	bool busiest_measured; // where time is short, only that may be the table's
	const char *basis;     // which of those, and why; it lasts as long as the model
};

// One serves a whole report or live view. It keeps what was measured, and the time left for more.
struct model;

// The origin must outlive it.
struct model *model_new(const struct origin *origin);
void model_free(struct model *model);
// Before the first loop: on a hybrid machine, loops are timed on the kind of core with most
// samples.
void model_count_sample(struct model *model, int cpu);
// For a live view, at each interval: allows a little more time.
void model_renew(struct model *model);
// Ask about the hottest loops first. Leaves the latencies in the path's steps, so that
// chain_find() can then be run again with those of loads that miss.
void model_loop(struct model *model, struct loop_model *loop, const struct flow *flow,
		step_list *path);
// The same from the table alone, which is cheap, for a loop that will not be shown.
void model_loop_roughly(struct model *model, struct loop_model *loop, const struct flow *flow,
			step_list *path);
// Only the cycles of an iteration. They are timed if `timed` asks for that, and it then says if
// they were.
double model_cycles(struct model *model, const struct flow *flow, step_list *path, bool *timed);
void loop_model_free(struct loop_model *loop);
// One pass of any path at full throughput, from the table. It too leaves the latencies.
double model_path_cycles(struct model *model, const struct flow *flow, step_list *path);
// Whether the loops ran on one of the parts whose many cores each get less from L3 and memory.
bool model_is_server(struct model *model);
