// SPDX-License-Identifier: GPL-2.0-only
// Names each row of a table once, and merges the table's paths by those names.
#include "analysis/flame.h"

#include "base/clock.h"

#define MAX_CONTEXT_FRAMES 3

// The labels that a row stands for, found when it is first met.
struct row_labels {
	uint32_t code; // plus one
	uint32_t context[MAX_CONTEXT_FRAMES];
	size_t context_count;
};

struct grower {
	struct flame *flame;
	const struct profile *profile;
	unsigned int by;
	struct hot_table table;
	struct row_labels *rows;
};

// Takes over the name.
static uint32_t add_label(struct flame *flame, char *name, const char *object, enum frame_kind kind)
{
	uint32_t id = pool_add(&flame->names, name, strlen(name));

	if (id == flame->labels.count)
		vec_push(&flame->labels,
			 (struct flame_label){ pool_bytes(&flame->names, id), object, kind });
	free(name);
	return id;
}

void flame_init(struct flame *flame, size_t other_measures)
{
	*flame = (struct flame){ .other_measures = other_measures };
	vec_push(&flame->tree.nodes,
		 (struct call_node){ add_label(flame, copy_string("[all]"), NULL, FRAME_CONTEXT) });
}

static enum frame_kind kind_of(const struct object *object)
{
	if (object_in_kernel(object) || object->kind == OBJECT_VDSO)
		return FRAME_KERNEL;
	if (object->kind == OBJECT_FILE)
		return object_is_library(object) ? FRAME_LIBRARY : FRAME_PROGRAM;
	return object->kind == OBJECT_JIT ? FRAME_GENERATED : FRAME_UNKNOWN;
}

static char *code_name(const struct hot_code *code)
{
	char *line, *name;

	if (!code->symbol)
		return copy_string(code->object);
	if (!strcmp(code->symbol, UNKNOWN_FUNCTION))
		return format_string(*code->object == '[' ? "%s" : "[%s]", code->object);
	line = source_line_text(code->line);
	name = format_string("%s%s%s%s", code->symbol, code->inlined ? " (inlined)" : "",
			     line ? " " : "", line ?: "");
	free(line);
	return name;
}

static void add_context(struct grower *grower, struct row_labels *labels, char *name)
{
	labels->context[labels->context_count++] =
		add_label(grower->flame, name, NULL, FRAME_CONTEXT);
}

static const struct row_labels *labels_of(struct grower *grower, uint32_t index)
{
	const struct hot_row *row = &grower->table.rows.at[index];
	const struct hot_context *context = &row->context;
	struct row_labels *labels = &grower->rows[index];

	if (labels->code)
		return labels;
	labels->code = 1 + add_label(grower->flame, code_name(&row->code), row->code.object,
				     kind_of(profile_object(grower->profile, row->code.location)));
	if (grower->by & BY_TIME)
		add_context(grower, labels,
			    format_string("%.3f s", (double)context->time_ns / NS_PER_SECOND));
	if (grower->by & BY_CPU)
		add_context(grower, labels, format_string("cpu%d", context->cpu));
	if (grower->by & BY_THREAD)
		add_context(
			grower, labels,
			format_string("%s-%d/%d", context->command, context->pid, context->tid));
	else if (grower->by & BY_PROCESS)
		add_context(grower, labels, format_string("%s-%d", context->command, context->pid));
	else if (grower->by & BY_COMMAND)
		add_context(grower, labels, copy_string(context->command));
	return labels;
}

static void credit(struct flame *flame, uint32_t node, uint32_t measure,
		   const struct hot_amount *amount)
{
	if (measure == FLAME_WIDTH)
		hot_amount_add(&flame->tree.nodes.at[node].amount, amount);
	else
		*vec_grow_to(&flame->others, node * flame->other_measures + measure - 1) +=
			amount->weight;
}

static void add_path(struct grower *grower, const uint32_t *rows, size_t length, uint32_t measure,
		     const struct hot_amount *amount)
{
	const struct row_labels *leaf = labels_of(grower, rows[0]);
	struct flame *flame = grower->flame;
	uint32_t node = 0;

	credit(flame, node, measure, amount);
	for (size_t i = 0; i < leaf->context_count + length; i++) {
		uint32_t label =
			i < leaf->context_count
				? leaf->context[i]
				: labels_of(grower, rows[leaf->context_count + length - 1 - i])
						  ->code -
					  1;

		node = table_element(&flame->index, &flame->tree.nodes, label, node,
				     (struct call_node){ label, node }) -
		       flame->tree.nodes.at;
		credit(flame, node, measure, amount);
	}
}

void flame_add(struct flame *flame, const struct hotspots *hotspots, struct symbols *symbols,
	       bool inlined, const uint32_t *measures)
{
	struct grower grower = { flame, symbols->profile, hotspots->by };
	const struct hot_table *table = &grower.table;
	struct hot_request request = { hotspots->by, inlined,
				       .recursive = hotspots->by & (BY_FUNCTION | BY_LINE) };

	hot_table_build(&grower.table, hotspots, symbols, &request);
	grower.rows = allocate(table->rows.count, sizeof(*grower.rows));
	// Without stacks there are no paths, and each row stands alone.
	for (uint32_t i = 0;
	     i < (table->request.flat ? table->rows.count : table->path_amounts.count); i++) {
		bool flat = table->request.flat;
		const uint32_t *rows = flat ? &i : pool_bytes(&table->paths, i);
		uint32_t measure = measures[table->rows.at[rows[0]].context.event];

		if (measure != FLAME_IGNORED)
			add_path(&grower, rows, flat ? 1 : pool_size(&table->paths, i) / 4, measure,
				 flat ? &table->rows.at[i].self : &table->path_amounts.at[i]);
	}
	free(grower.rows);
	hot_table_free(&grower.table);
}

static int by_parent_and_name(const void *a, const void *b, void *data)
{
	const struct flame *flame = data;
	const struct call_node *x = &flame->tree.nodes.at[*(const uint32_t *)a],
			       *y = &flame->tree.nodes.at[*(const uint32_t *)b];

	if (x->parent != y->parent)
		return THREE_WAY(x->parent, y->parent);
	// So that slices of time, CPUs and threads come in the order of their numbers.
	return strverscmp(flame->labels.at[x->row].name, flame->labels.at[y->row].name);
}

void flame_finish(struct flame *flame)
{
	struct call_tree *tree = &flame->tree;

	table_free(&flame->index);
	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		if (tree->nodes.at[i].amount.samples)
			vec_push(&tree->children, i);
	}
	if (tree->children.count)
		qsort_r(tree->children.at, tree->children.count, sizeof(uint32_t),
			by_parent_and_name, flame);
}

double flame_measure(const struct flame *flame, uint32_t node, uint32_t measure)
{
	size_t index = node * flame->other_measures + measure - 1;

	if (measure == FLAME_WIDTH)
		return flame->tree.nodes.at[node].amount.weight;
	return index < flame->others.count ? flame->others.at[index] : 0;
}

void flame_free(struct flame *flame)
{
	call_tree_free(&flame->tree);
	vec_free(&flame->labels);
	vec_free(&flame->others);
	pool_free(&flame->names);
	table_free(&flame->index);
}
