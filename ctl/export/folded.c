// SPDX-License-Identifier: GPL-2.0-only
// Folded stacks: a line for each, with semicolons between its frames and its weight at the end.
#include "base/text.h"
#include "export/export.h"

struct folder {
	FILE *out;
	const struct stacks *stacks;
	const struct call_tree *tree;
	char **names; // by label
	VEC(char) line;
};

static char *fold_name(const char *name)
{
	char *safe = text_safe_utf8(*name ? name : "?"), *last = strrchr(safe, ' ');

	for (char *at = safe; (at = strchr(at, ';'));)
		*at = ':';
	// Readers would take these for a second weight, and for a comment.
	if (last && !last[1 + strspn(last + 1, "0123456789.")])
		*last = '_';
	if (*safe == '#' || *safe == ' ')
		*safe = '_';
	return safe;
}

static void fold(struct folder *folder, uint32_t node)
{
	const struct call_tree *tree = folder->tree;
	struct hot_amount self = tree->nodes.at[node].amount;
	size_t first, count = call_tree_children(tree, node, &first), length = folder->line.count;

	for (size_t i = first; i < first + count; i++) {
		self.samples -= tree->nodes.at[tree->children.at[i]].amount.samples;
		self.weight -= tree->nodes.at[tree->children.at[i]].amount.weight;
	}
	if (self.samples && length) {
		fwrite(folder->line.at, 1, length - 1, folder->out);
		fprintf(folder->out, " %.0f\n", export_width(folder->stacks, &self));
	}
	for (size_t i = first; i < first + count; i++) {
		const char *name = folder->names[tree->nodes.at[tree->children.at[i]].row];
		size_t size = strlen(name);

		folder->line.count = length;
		*vec_grow_to(&folder->line, length + size) = ';';
		memcpy(folder->line.at + length, name, size);
		fold(folder, tree->children.at[i]);
	}
}

void export_folded(FILE *out, const struct stacks *stacks, const struct flame *flame)
{
	struct folder folder = { out, stacks, &flame->tree,
				 allocate(flame->labels.count, sizeof(char *)) };

	for (size_t i = 0; i < flame->labels.count; i++)
		folder.names[i] = fold_name(flame->labels.at[i].name);
	fold(&folder, 0);
	for (size_t i = 0; i < flame->labels.count; i++)
		free(folder.names[i]);
	free(folder.names);
	vec_free(&folder.line);
}
