// SPDX-License-Identifier: GPL-2.0-only
/* Predicts directions and targets alike, as "the outcome this branch had last on this path". */
#include "predictor.h"

#define MAX_CONFIDENCE 3
/* Four bits a branch leave the last 16 branches in the history. */
#define HISTORY_SHIFT 4

static u64 scramble(u64 value)
{
	return (value ^ value >> 29) * 0x9e3779b97f4a7c15ULL;
}

static void train(struct prediction *entry, u32 outcome)
{
	if (entry->outcome == outcome)
		entry->confidence += entry->confidence < MAX_CONFIDENCE;
	else if (entry->confidence)
		entry->confidence--;
	else
		entry->outcome = outcome;
}

static bool tables_miss(struct predictor *predictor, u64 address, u32 outcome)
{
	u64 path = scramble(scramble(predictor->history) ^ address);
	struct prediction *plain =
		&predictor->by_address[scramble(address) >> (64 - PREDICTOR_BITS)];
	struct prediction *special = &predictor->by_path[path >> (64 - PREDICTOR_BITS)];
	u16 tag = path >> 32;
	bool known = special->tag == tag;
	bool trusted = known && special->confidence >= 2;
	bool missed = (trusted ? special : plain)->outcome != outcome;

	if (known)
		train(special, outcome);
	else if (missed)
		*special = (struct prediction){ .outcome = outcome, .tag = tag };
	train(plain, outcome);
	return missed;
}

bool predictor_misses(struct predictor *predictor, const struct branch *branch)
{
	u64 kind = FLAG(branch->kind);
	bool missed = false;

	if (kind & CONDITIONALS)
		missed = tables_miss(predictor, branch->from, branch->kind == BRANCH_CONDITIONAL);
	else if (kind & INDIRECTS)
		missed = tables_miss(predictor, branch->from, (u32)branch->to);
	else if (kind & KIND(RETURN))
		missed = predictor->returns[predictor->return_top-- % RETURN_STACK_DEPTH] !=
			 branch->to;
	if (kind & CALLS)
		predictor->returns[++predictor->return_top % RETURN_STACK_DEPTH] =
			branch->fall_through;
	predictor->history =
		predictor->history << HISTORY_SHIFT ^ scramble(branch->to) >> (64 - HISTORY_SHIFT);
	return missed;
}
