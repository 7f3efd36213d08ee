// SPDX-License-Identifier: GPL-2.0-only
// One function, instruction by instruction: what each costs and why, and what limits its loops.
// A figure that the samples cannot give is NaN.
#pragma once

#include "analysis/account.h"
#include "analysis/code.h"
#include "analysis/model.h"
#include "analysis/stride.h"
#include "symbols/access.h"
#include "symbols/source_text.h"

struct annotated_load {
	uint32_t instruction;
	struct load_summary summary; // without samples if only the code tells of it
	char *field;		     // what it reads, or NULL
	uint32_t payer;		     // the load that fetches its line for it, or FLOW_NONE
	bool misses;		     // often enough to matter, and on its own account
	bool suspected;		     // no load was sampled, but time piles up just after this one
	bool chases;		     // its address comes from the previous iteration's miss
	bool pays_for_chase;	     // it fetches the line of a load that chases
};

// Only those that miss are listed.
struct annotated_store {
	uint32_t instruction;
	uint64_t samples;
	double miss_share;
	char *field; // what it writes, or NULL
};

struct annotated_instruction {
	struct amount time; // as sampled
	double cost;	    // the same, with stalls moved to the accesses that caused them
	double stall;	    // the cycles that are put down to its waiting for memory
	double mispredicts;
	double penalty;		       // the measured cycles of each
	const struct touches *touches; // or NULL
	uint32_t load, store;	       // indexes into `loads` and `stores`, or FLOW_NONE
};

// A loop's own instructions, or those in no loop.
struct region {
	uint32_t loop;
	index_list instructions;
	struct amount time;
};

struct annotated_line {
	struct source_line line;
	uint32_t instruction; // one of it
	double cost;
};

// A stream that uses less of its lines is cured by packing, and a denser one by blocking.
#define SPARSE_SHARE 0.5

// Where most of a cause's cycles come from.
struct culprit {
	double cycles; // in all, and only good for comparing; 0 if there is none
	uint32_t function, location;
	uint8_t branch; // its enum branch_kind
	struct stride stride;
	bool chases; // it is a load on the chain, or fetches the line of one
};

// Figures are for one iteration. Inner loops are not part of it, and called functions only of its
// account.
struct annotated_loop {
	uint32_t loop; // of the flow
	struct amount time;
	struct source_line first_line, last_line;
	bool calls, has_inner;
	bool thin;

	// Measured.
	double iterations; // in all
	double cycles, instructions, mispredicts, misses;
	double miss_cycles;	 // their latencies added up, although they may overlap
	double contended_cycles; // the part of those on lines that other cores had written
	double callee_cycles, callee_mispredicts; // NaN if calls were not recorded

	// Inferred.
	struct loop_model model;
	struct chain chain; // the slowest, with the latencies of loads that miss
	bool chases;
	bool repeats_address; // the chain is there only because the data leads to the same place
	double penalty;	      // the mean cycles of a misprediction
	bool penalty_measured;
	double streamed_bytes, used_bytes; // in whole lines, and the part that it touches
	bool judged;			   // cycles and execution counts were there for an account
	struct account account;
	struct culprit culprits[CAUSES];
};

struct annotation {
	const struct code *code;
	uint32_t function;
	struct amount time;
	struct model *model;
	const char *problem; // why there are no instructions, or NULL
	struct flow flow;
	struct block_count *counts;		    // by block
	struct annotated_instruction *instructions; // as in the flow
	double *times;				    // by block
	VEC(struct region) regions;
	VEC(struct annotated_load) loads;
	VEC(struct annotated_store) stores;
	VEC(struct annotated_loop) loops; // the hot ones, hottest first
	VEC(struct annotated_line) lines; // those that cost anything, the most first
};

// The sampled functions that the filter and the patterns admit, hottest first. Either may be NULL.
void annotation_rank(index_list *functions, const struct code *code, const struct filter *filter,
		     const pattern_list *patterns);
// The function must be one that `code` has samples of.
void annotation_build(struct annotation *annotation, const struct code *code, uint32_t function,
		      struct data_names *names, struct model *model);
void annotation_free(struct annotation *annotation);

static inline double annotation_executions(const struct annotation *annotation, uint32_t index)
{
	return annotation->counts[annotation->flow.instructions.at[index].block].executions;
}

static inline bool annotated_load_matters(const struct annotated_load *load)
{
	return load->misses || load->suspected || load->payer != FLOW_NONE;
}

static inline bool annotated_chain_matters(const struct annotated_loop *loop)
{
	return account_entry(&loop->account, CAUSE_CHAIN) || loop->chases;
}

// NULL if the instruction is no load that anything is known of.
static inline struct annotated_load *annotation_load(const struct annotation *annotation,
						     uint32_t index)
{
	uint32_t load = annotation->instructions[index].load;

	return load == FLOW_NONE ? NULL : &annotation->loads.at[load];
}

// NULL if the instruction is no store that misses.
static inline struct annotated_store *annotation_store(const struct annotation *annotation,
						       uint32_t index)
{
	uint32_t store = annotation->instructions[index].store;

	return store == FLOW_NONE ? NULL : &annotation->stores.at[store];
}

static inline uint32_t annotation_location(const struct annotation *annotation, uint32_t index)
{
	return flow_location(&annotation->flow, annotation->code->symbols->profile, index);
}

static inline struct source_line annotation_line(const struct annotation *annotation,
						 uint32_t index)
{
	return source_own_line(annotation->code->symbols, annotation_location(annotation, index));
}
