// SPDX-License-Identifier: GPL-2.0-only
// Who calls a row, and what it calls.
#pragma once

#include "analysis/hot_table.h"

#define CALL_TREE_DEPTH 24

struct call_node {
	uint32_t row;
	uint32_t parent; // the root, which is the first node, is its own
	struct hot_amount amount;
};

// The children of each node lie together, hottest first.
struct call_tree {
	VEC(struct call_node) nodes;
	VEC(uint32_t) children;
};

enum call_direction {
	CALLERS, // of the samples that fell in the row itself
	CALLEES, // among all the samples beneath it
};

void call_tree_build(struct call_tree *tree, const struct hot_table *table, uint32_t row,
		     enum call_direction direction);
// Returns how many there are, from `*first` on in `children`.
size_t call_tree_children(const struct call_tree *tree, uint32_t node, size_t *first);
void call_tree_free(struct call_tree *tree);

struct call_edge {
	uint32_t caller, callee;
	struct hot_amount amount; // of the samples whose stacks hold this call
	uint32_t last_path;
};

typedef VEC(struct call_edge) call_edges;

// Every direct call, hottest first.
void call_edges_build(call_edges *edges, const struct hot_table *table);
