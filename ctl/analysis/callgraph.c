// SPDX-License-Identifier: GPL-2.0-only
// Builds call trees and edges from the table's paths.
#include "analysis/callgraph.h"

static void add_path(struct call_tree *tree, struct table *index, const uint32_t *rows,
		     size_t length, ptrdiff_t step, const struct hot_amount *amount)
{
	uint32_t parent = 0;

	hot_amount_add(&tree->nodes.at[0].amount, amount);
	for (ptrdiff_t i = 1; i < (ptrdiff_t)length && i <= CALL_TREE_DEPTH; i++) {
		struct call_node *node =
			table_element(index, &tree->nodes, rows[i * step], parent,
				      (struct call_node){ rows[i * step], parent });

		hot_amount_add(&node->amount, amount);
		parent = node - tree->nodes.at;
	}
}

static int by_parent_and_heat(const void *a, const void *b, void *data)
{
	const struct call_node *nodes = data;
	const struct call_node *x = &nodes[*(const uint32_t *)a], *y = &nodes[*(const uint32_t *)b];

	if (x->parent != y->parent)
		return THREE_WAY(x->parent, y->parent);
	return x->amount.weight != y->amount.weight ? THREE_WAY(y->amount.weight, x->amount.weight)
						    : THREE_WAY(x->row, y->row);
}

void call_tree_build(struct call_tree *tree, const struct hot_table *table, uint32_t row,
		     enum call_direction direction)
{
	struct table index = { 0 };

	*tree = (struct call_tree){ 0 };
	vec_push(&tree->nodes, (struct call_node){ row });
	for (uint32_t path = 0; path < table->path_amounts.count; path++) {
		const struct hot_amount *amount = &table->path_amounts.at[path];
		const uint32_t *rows = pool_bytes(&table->paths, path);
		size_t length = pool_size(&table->paths, path) / 4, at = 0;

		if (direction == CALLERS && rows[0] == row)
			add_path(tree, &index, rows, length, 1, amount);
		// From the innermost appearance, so that recursion does not scatter the callees.
		while (direction == CALLEES && at < length && rows[at] != row)
			at++;
		if (direction == CALLEES && at < length)
			add_path(tree, &index, rows + at, at + 1, -1, amount);
	}
	table_free(&index);
	for (uint32_t i = 1; i < tree->nodes.count; i++)
		vec_push(&tree->children, i);
	if (tree->children.count)
		qsort_r(tree->children.at, tree->children.count, sizeof(uint32_t),
			by_parent_and_heat, tree->nodes.at);
}

size_t call_tree_children(const struct call_tree *tree, uint32_t node, size_t *first)
{
	*first = vec_search(&tree->children, child, tree->nodes.at[*child].parent >= node);
	return vec_search(&tree->children, child, tree->nodes.at[*child].parent > node) - *first;
}

void call_tree_free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->children);
}

static int hottest_first(const void *a, const void *b)
{
	const struct call_edge *x = a, *y = b;

	return THREE_WAY(y->amount.weight, x->amount.weight);
}

void call_edges_build(call_edges *edges, const struct hot_table *table)
{
	struct table index = { 0 };

	*edges = (call_edges){ 0 };
	for (uint32_t path = 0; path < table->path_amounts.count; path++) {
		const uint32_t *rows = pool_bytes(&table->paths, path);

		for (size_t i = 1; i < pool_size(&table->paths, path) / 4; i++) {
			struct call_edge *edge =
				table_element(&index, edges, rows[i], rows[i - 1],
					      (struct call_edge){ rows[i], rows[i - 1],
								  .last_path = UINT32_MAX });

			if (edge->last_path != path)
				hot_amount_add(&edge->amount, &table->path_amounts.at[path]);
			edge->last_path = path;
		}
	}
	table_free(&index);
	vec_sort(edges, hottest_first);
}
