// SPDX-License-Identifier: GPL-2.0-only
// Profiles in other tools' formats. Whatever bytes a name holds, it stays one name, and text.
#pragma once

#include "analysis/heat.h"
#include "report/hotspots.h"

// What the formats of stacks are made from.
struct stacks {
	const struct hotspots *hotspots;
	struct symbols *symbols;
	const struct series_list *series;
	bool by_samples; // rather than by the events that the samples stand for
};

struct svg_view {
	const char *title;
	const struct flame *flame;
	const struct heats *heats;
	const struct heat *shown; // at first; NULL for the kinds of code
};

static inline double export_width(const struct stacks *stacks, const struct hot_amount *amount)
{
	return stacks->by_samples ? (double)amount->samples : amount->weight;
}

// A damaged recording may hold any period.
static inline int64_t export_integer(double weight)
{
	return weight < 0x1p63 ? (int64_t)weight : INT64_MAX;
}

void export_folded(FILE *out, const struct stacks *stacks, const struct flame *flame);
void export_svg(FILE *out, const struct stacks *stacks, const struct svg_view *view);
// Returns -1, with errno set, if it cannot write.
int export_pprof(FILE *out, const struct stacks *stacks);
void export_csv(FILE *out, const struct hot_view *view);
