// SPDX-License-Identifier: GPL-2.0-only
// Which of the functions that share a name, in two builds, are one function of the source.
#pragma once

#include "analysis/diff.h"

struct namesake {
	int side;
	const struct hot_row *row;
	char *mark; // equal for those that are one: a source file or a linker's tag; or NULL
};

typedef VEC(struct namesake) namesake_list;

// Sets the marks, for the caller to free.
void namesakes_mark(namesake_list *namesakes, const struct diff_side sides[SIDES]);
