// SPDX-License-Identifier: GPL-2.0-only
// Writes what stands in for one step that is not a branch.
#pragma once

#include "probe/emit.h"

struct rewriter {
	struct emitter out;
	const struct probe *probe;
	enum vector_level vectors; // that the steps so far need
	bool has_vex;		   // our own vector instructions must then be so too
};

// What becomes of the flags as they are at some point.
enum flag_use {
	FLAGS_UNUSED,
	FLAGS_FOR_DATA,
	FLAGS_FOR_JUMP,
};

// `flags` is for the point just after the step.
void rewrite_step(struct rewriter *rewriter, const struct probe_step *step, enum flag_use flags);
void rewrite_refresh(struct rewriter *rewriter, register_set registers, bool keep_flags);
