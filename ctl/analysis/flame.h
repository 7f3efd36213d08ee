// SPDX-License-Identifier: GPL-2.0-only
// All stacks as one tree of names, outermost first, under frames that say whose they were.
#pragma once

#include "analysis/callgraph.h"

enum frame_kind {
	FRAME_CONTEXT, // a command, a CPU or a slice of time
	FRAME_PROGRAM,
	FRAME_LIBRARY,
	FRAME_KERNEL,
	FRAME_GENERATED,
	FRAME_UNKNOWN,
	FRAME_KINDS,
};

struct flame_label {
	const char *name;   // untrusted
	const char *object; // of the first frame that had the name, or NULL
	enum frame_kind kind;
};

// The first measure gives the widths. Any others are carried along, for colours.
#define FLAME_WIDTH 0
#define FLAME_IGNORED UINT32_MAX

struct flame {
	struct call_tree tree; // its rows are labels, and its amounts the widths
	VEC(struct flame_label) labels;
	size_t other_measures;

	// The rest is private.
	VEC(double) others;
	struct pool names;
	struct table index;
};

void flame_init(struct flame *flame, size_t other_measures);
// `measures` says, for each event, what its samples add to.
void flame_add(struct flame *flame, const struct hotspots *hotspots, struct symbols *symbols,
	       bool inlined, const uint32_t *measures);
// Orders each node's children by name, and leaves out those without width.
void flame_finish(struct flame *flame);
double flame_measure(const struct flame *flame, uint32_t node, uint32_t measure);
void flame_free(struct flame *flame);
