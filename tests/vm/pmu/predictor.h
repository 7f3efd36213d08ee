// SPDX-License-Identifier: GPL-2.0-only
/* A branch predictor: one table by address, one by address and recent path, and a return stack. */
#pragma once

#include "signals.h"

#define PREDICTOR_BITS 12
#define RETURN_STACK_DEPTH 32

struct branch {
	u64 from;
	u64 to;
	u64 fall_through;
	u8 kind;
	u8 fused_bytes; /* the length of the comparison fused with it */
	bool mispredicted;
	bool to_user;
};

struct prediction {
	u32 outcome;
	u16 tag;
	u8 confidence;
};

struct predictor {
	u64 history;
	unsigned int return_top;
	u64 returns[RETURN_STACK_DEPTH];
	struct prediction by_address[1 << PREDICTOR_BITS];
	struct prediction by_path[1 << PREDICTOR_BITS];
};

/* Predicts the branch, learns from what it did, and says whether the prediction was wrong. */
bool predictor_misses(struct predictor *predictor, const struct branch *branch);
