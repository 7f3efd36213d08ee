// SPDX-License-Identifier: GPL-2.0-only
// Tallies samples by instruction, and turns them into how often each basic block ran.
#pragma once

#include "analysis/calls.h"
#include "analysis/focus.h"
#include "analysis/touches.h"
#include "analysis/window.h"
#include "symbols/flow.h"

// What execution counts come from, worst first.
enum count_basis {
	COUNTS_NONE,
	COUNTS_TIMED_RECORDS, // branch records sampled by cycles, weighed by their own timing
	COUNTS_OPS,	      // AMD's samples of micro-ops
	COUNTS_INSTRUCTIONS,
	COUNTS_RECORDS, // branch records sampled by taken branches
};

struct amount {
	double weight;
	uint64_t samples;
};

// What was seen at one instruction.
struct spot {
	uint32_t location, function;
	uint32_t next;		// in the function, plus one
	uint32_t load, touches; // indexes into the lists of those, plus one
	struct amount time, retired;
	struct amount mispredicts; // of the branch here, taken or not; see code_settle()
};

// Code that ran straight through, from a branch's target to the next taken branch.
struct run {
	uint32_t first, last; // locations
	uint32_t next;	      // in the function, plus one
	uint64_t cluster;
	struct amount executions;
	double mispredicts; // of the branch that ends it
};

struct code_function {
	uint32_t first_spot, first_run; // plus one
	struct amount time;
	struct amount counted_ops; // by the plain sampler beside IBS
};

struct code {
	struct symbols *symbols;
	VEC(struct code_function) functions; // as in `symbols`
	VEC(struct spot) spots;
	VEC(struct run) runs;
	VEC(struct load_tally) loads;
	VEC(struct touches) touches;
	struct calls calls;
	struct branches *branches; // if records may time mispredictions, or their samples skid
	struct amount time;
	const char *time_event; // the name of the event that stands for time, or NULL
	enum trigger time_trigger;
	enum count_basis basis;
	bool sampled_mispredicts, sampled_loads, sampled_stores;
	struct focus focus; // given patterns, the tallies of other functions are incomplete

	// The rest is private.
	VEC(struct code_event {
		struct window_rules rules;
		enum count_basis basis;
		bool repeats; // an earlier event has the same job on the same cores
		bool is_misses;
	})
	events;
	VEC(uint32_t) spot_at; // by location, plus one
	struct table run_index;
	struct window_memory memory;
	bool skids, unsettled; // samples of mispredictions are imprecise; some are yet to be traced
	uint32_t fallback_event;
	uint64_t windows, unscaled_windows;
	struct amount ibs_ops, counted_ops; // in user mode
};

// How often a block ran. `samples` says how far to trust that.
struct block_count {
	double executions;
	uint64_t samples;
};

struct code *code_new(struct symbols *symbols);
void code_free(struct code *code);
void code_add(struct code *code, const struct sample *sample);
// Call it after adding samples and before reading mispredictions. Where their samples are not
// precise, it moves them back to the branches that missed.
void code_settle(struct code *code);
// For samples that have been added up already, and say nothing but where the time went.
void code_add_time(struct code *code, uint32_t location, struct amount time);
// COUNTS_NONE if the samples say nothing of how often code ran.
enum count_basis code_basis(const struct code *code);
// IBS counts on through the end of its own interrupt, so each period holds some ops that were not
// the program's. This is how many, if a plain counter sampled retired ops alongside; or else 0.
double code_ibs_surplus(const struct code *code);
// "branch records"
const char *count_basis_name(enum count_basis basis);
// Makes the flow's blocks and loops, and gives a count for each block, for the caller to free.
struct block_count *code_count_blocks(const struct code *code, uint32_t function,
				      struct flow *flow);
// In proportion to the code that the function ran.
double code_activity(const struct code *code, uint32_t function);
bool code_admits(const struct code *code, const struct filter *filter, uint32_t function);

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define code_for_each(item, list, first)                                       \
	for (__auto_type item = (first) ? &(list)->at[(first)-1] : NULL; item; \
	     item = item->next ? &(list)->at[item->next - 1] : NULL)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t code_find(const struct code *code, const struct flow *flow,
				 uint32_t location)
{
	return flow_find(flow, code->symbols->profile->locations.at[location].offset);
}
