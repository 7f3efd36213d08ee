// SPDX-License-Identifier: GPL-2.0-only
// Lays out rows and call trees.
#include "report/hotspots.h"

#include "base/text.h"

#define MAX_LABEL_COLUMNS 28
// A branch of a call tree is drawn if it holds this much of its root, and of the whole.
#define MIN_TREE_SHARE 0.05
#define MIN_EVENT_SHARE 0.002
#define MAX_TREE_LINES 12

enum label {
	LABEL_TIME,
	LABEL_CPU,
	LABEL_PID,
	LABEL_TID,
	LABEL_COMMAND,
	LABEL_OBJECT,
	LABEL_LINE,
	LABEL_FUNCTION,
	LABELS,
};

static const struct {
	const char *title;
	unsigned int by;
} labels[LABELS] = {
	{ "From", BY_TIME },
	{ "CPU", BY_CPU },
	{ "PID", BY_PROCESS | BY_THREAD },
	{ "TID", BY_THREAD },
	{ "Command", BY_COMMAND | BY_PROCESS | BY_THREAD },
	{ "Object", BY_CODE },
	{ "Line", BY_LINE },
	{ "Function", BY_FUNCTION | BY_LINE },
};

struct layout {
	const struct page *page;
	const struct hot_view *view;
	int widths[LABELS]; // 0 for a column that is left out
	enum label last;
	int tree_lines;
};

bool hot_view_next(const struct hot_view *view, struct hot_cursor *cursor)
{
	const struct hot_table *table = view->table;

	cursor->previous = cursor->row;
	while (cursor->position < table->ranking.count) {
		const struct hot_row *row = &table->rows.at[table->ranking.at[cursor->position++]];
		const struct hot_row *last = cursor->row;

		if (row->code.symbol && !patterns_admit(view->functions, row->code.symbol))
			continue;
		if (last && (row->context.event != last->context.event ||
			     row->context.time_ns != last->context.time_ns))
			cursor->in_group = 0;
		if (cursor->in_group++ < view->limit) {
			cursor->row = row;
			return true;
		}
		cursor->hidden++;
	}
	return false;
}

static char *label_text(const struct hot_row *row, enum label label)
{
	char *line;

	switch (label) {
	case LABEL_TIME:
		return format_string("%.3f s", (double)row->context.time_ns / 1e9);
	case LABEL_CPU:
		return format_string("%d", row->context.cpu);
	case LABEL_PID:
		return format_string("%d", row->context.pid);
	case LABEL_TID:
		return format_string("%d", row->context.tid);
	case LABEL_COMMAND:
		return copy_string(row->context.command);
	case LABEL_OBJECT:
		return copy_string(row->code.object);
	case LABEL_LINE:
		line = source_line_text(row->code.line);
		return line ? line : copy_string("unknown");
	default:
		return format_string("%s%s", row->code.symbol,
				     row->code.inlined ? " (inlined)" : "");
	}
}

static void measure(struct layout *layout)
{
	for (enum label label = 0; label < LABELS; label++) {
		int *width = &layout->widths[label];

		if (!(labels[label].by & layout->view->by))
			continue;
		layout->last = label;
		*width = text_width(labels[label].title);
		for (struct hot_cursor cursor = { 0 }; hot_view_next(layout->view, &cursor);) {
			char *text = label_text(cursor.row, label);

			if (text_width(text) > *width)
				*width = text_width(text);
			free(text);
		}
		if (layout->page->columns && *width > MAX_LABEL_COLUMNS)
			*width = MAX_LABEL_COLUMNS;
	}
}

// Without a row, it prints the titles.
static void print_labels(const struct layout *layout, const char *figures,
			 const struct hot_row *row)
{
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);

	for (enum label label = 0; out && label < LABELS; label++) {
		char *text;

		if (!layout->widths[label])
			continue;
		text = row ? label_text(row, label) : copy_string(labels[label].title);
		fputs("  ", out);
		text_print(out, text, label == layout->last ? 0 : layout->widths[label]);
		free(text);
	}
	if (out && !fclose(out))
		page_line(layout->page, "%s%s", figures, line);
	free(line);
}

static bool is_drawn(const struct layout *layout, const struct call_tree *tree, size_t child)
{
	const struct hot_table *table = layout->view->table;
	const struct call_node *node = &tree->nodes.at[tree->children.at[child]];

	return node->amount.weight >= MIN_TREE_SHARE * tree->nodes.at[0].amount.weight &&
	       (layout->view->functions->count ||
		hot_table_share(table, &table->rows.at[node->row], &node->amount) >=
			MIN_EVENT_SHARE);
}

static void print_subtree(struct layout *layout, const struct call_tree *tree, uint32_t parent,
			  int indent)
{
	const struct hot_table *table = layout->view->table;
	size_t first, count = call_tree_children(tree, parent, &first), drawn = 0;
	int budget = layout->tree_lines;

	while (drawn < count && is_drawn(layout, tree, first + drawn))
		drawn++;
	for (size_t i = 0; i < drawn; i++) {
		const struct call_node *node = &tree->nodes.at[tree->children.at[first + i]];
		const struct hot_row *row = &table->rows.at[node->row];
		char *name = label_text(row, row->code.symbol ? LABEL_FUNCTION : LABEL_OBJECT);
		char *line = source_line_text(row->code.line);

		page_line(layout->page, "%*s%s %.1f%% %s%s%s", indent, "",
			  layout->view->direction == CALLERS ? "<-" : "->",
			  100 * hot_table_share(table, row, &node->amount), name, line ? " " : "",
			  line ? line : "");
		free(line);
		free(name);
		// Each branch gets its share of the lines, so that a long one starves no other.
		layout->tree_lines =
			(int)(budget * node->amount.weight / tree->nodes.at[parent].amount.weight +
			      0.5) -
			1;
		if (layout->tree_lines > 0)
			print_subtree(layout, tree, tree->children.at[first + i], indent + 2);
	}
}

static void print_row(struct layout *layout, const struct hot_row *row)
{
	const struct hot_table *table = layout->view->table;
	struct call_tree tree;
	char figures[64], total[16] = "";

	if (!table->request.flat)
		snprintf(total, sizeof(total), " %6.1f%%",
			 100 * hot_table_share(table, row, &row->total));
	snprintf(figures, sizeof(figures), "%6.1f%%%s %9s",
		 100 * hot_table_share(table, row, &row->self), total,
		 text_count(row->self.samples).text);
	print_labels(layout, figures, row);
	if (table->request.flat)
		return;
	call_tree_build(&tree, table, row - table->rows.at, layout->view->direction);
	layout->tree_lines = layout->view->functions->count ? 10 * CALL_TREE_DEPTH : MAX_TREE_LINES;
	print_subtree(layout, &tree, 0, 10);
	call_tree_free(&tree);
}

static void print_heading(const struct layout *layout, uint32_t event)
{
	const struct hot_view *view = layout->view;

	fputc('\n', layout->page->out);
	page_line(layout->page,
		  "%s of %s:", text_samples(view->table->events.at[event].samples).text,
		  view->source->events.at[event].name);
	print_labels(layout,
		     view->table->request.flat ? "  Share   Samples" : "   Self   Total   Samples",
		     NULL);
}

void hotspots_print(const struct page *page, const struct hot_view *view)
{
	struct layout layout = { page, view };
	struct hot_cursor cursor = { 0 };

	measure(&layout);
	while (hot_view_next(view, &cursor)) {
		if (!cursor.previous || cursor.previous->context.event != cursor.row->context.event)
			print_heading(&layout, cursor.row->context.event);
		print_row(&layout, cursor.row);
	}
	if (!cursor.row)
		fputs("\nNo function matches; a * stands for any part of a name.\n", page->out);
	if (cursor.hidden)
		page_line(page, "and %s more; --limit shows them", text_count(cursor.hidden).text);
}
