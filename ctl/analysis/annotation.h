// SPDX-License-Identifier: GPL-2.0-only
// One function, instruction by instruction: what each costs and why, and what limits its loops.
// A figure that the samples cannot give is NaN.
#pragma once

#include "analysis/code.h"
#include "analysis/model.h"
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
};

struct annotated_instruction {
	struct amount time; // as sampled
	double cost;	    // the same, with stalls moved to the loads that caused them
	double mispredicts;
	uint32_t load; // index into `loads`, or FLOW_NONE
};

struct annotated_line {
	struct source_line line;
	uint32_t instruction; // one of it
	double cost;
};

enum limit {
	LIMIT_UNKNOWN, // cycles or execution counts are missing
	LIMIT_UNCLEAR, // nothing that is known explains the cycles
	LIMIT_CHAIN,
	LIMIT_PARALLEL_CHAINS,
	LIMIT_MISSES,
	LIMIT_MISPREDICTIONS,
	LIMIT_THROUGHPUT,
};

// Inner loops and called functions are not part of it. Figures are for one iteration.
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

	// Inferred.
	struct loop_model model;
	struct chain chain; // the slowest, with the latencies of loads that miss
	double mispredict_cycles;
	double stall_cycles; // the part of `cycles` that is put down to misses
	bool chases;
	enum limit limit;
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
	VEC(struct annotated_load) loads;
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
	return loop->limit == LIMIT_CHAIN || loop->limit == LIMIT_PARALLEL_CHAINS || loop->chases;
}

// NULL if the instruction is no load that anything is known of.
static inline struct annotated_load *annotation_load(const struct annotation *annotation,
						     uint32_t index)
{
	uint32_t load = annotation->instructions[index].load;

	return load == FLOW_NONE ? NULL : &annotation->loads.at[load];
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
