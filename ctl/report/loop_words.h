// SPDX-License-Identifier: GPL-2.0-only
// A loop's verdict and cures, which text, JSON and screens share. The caller frees each sentence.
#pragma once

#include "analysis/annotation.h"
#include "report/page.h"

// "Loop at main.c:28-33: 97% of the function"
char *words_loop_title(const struct annotation *annotation, const struct annotated_loop *loop);
// The limit, what curing it would gain, the cure, and the next limit.
char *words_verdict(const struct annotation *annotation, const struct annotated_loop *loop);
// What to change about one of the causes in the loop's account.
char *words_cure(const struct annotation *annotation, const struct annotated_loop *loop,
		 enum cause cause);
// "cache misses"
const char *words_cause(enum cause cause);
// "2.1 times", or "6%" for a small one.
struct figure words_gain(double gain);
