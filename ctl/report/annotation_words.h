// SPDX-License-Identifier: GPL-2.0-only
// The sentences of an annotation, which text, JSON and screens share. The caller frees each.
#pragma once

#include "analysis/annotation.h"
#include "report/page.h"

char *words_instruction(const struct annotation *annotation, uint32_t index);
// "main.c:31", or "app+0x1a2b".
char *words_place(const struct annotation *annotation, uint32_t index);
// "main.c:28-33"
char *words_loop_place(const struct annotation *annotation, const struct annotated_loop *loop);
// NULL for a load with nothing to say.
char *words_load(const struct annotation *annotation, const struct annotated_load *load);
char *words_verdict(const struct annotation *annotation, const struct annotated_loop *loop);
// "Loop at main.c:28-33: 97% of the function"
char *words_loop_title(const struct annotation *annotation, const struct annotated_loop *loop);
// A block's execution count beside its first instruction, and nothing beside the others.
struct figure words_runs(const struct annotation *annotation, uint32_t index);
