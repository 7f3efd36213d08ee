// SPDX-License-Identifier: GPL-2.0-only
// The sentences of an annotation, which text, JSON and screens share. The caller frees each.
#pragma once

#include "analysis/annotation.h"
#include "report/page.h"

char *words_instruction(const struct annotation *annotation, uint32_t index);
// "main.c:31", or "app+0x1a2b".
char *words_place(const struct annotation *annotation, uint32_t index);
// How its load or store fares, or NULL if there is nothing to say.
char *words_access(const struct annotation *annotation, uint32_t index);
// A block's execution count beside its first instruction, and nothing beside the others.
struct figure words_runs(const struct annotation *annotation, uint32_t index);
