// SPDX-License-Identifier: GPL-2.0-only
// Finds a function's loops: an edge back to a block that a depth-first search is still inside
// closes one, and its body is whatever leads to that edge from beneath that block.
#include "symbols/flow.h"

struct node {
	index_list successors, predecessors;
	uint32_t entered, left; // moments of the search, counted from 1
	uint32_t parent, loop;
	uint32_t outermost; // toward the header of the largest loop found so far around it
	uint32_t tried;	    // successors
	bool starts_loop;
};

// A node for each block, and last one for all indirect jumps, which leads to every block that
// nothing else does.
struct graph {
	struct node *nodes;
	uint32_t count, clock;
	index_list entry_order;
};

static void connect(struct graph *graph, uint32_t from, uint32_t to)
{
	vec_push(&graph->nodes[from].successors, to);
	vec_push(&graph->nodes[to].predecessors, from);
}

static bool is_padding(const struct flow *flow, const struct block *block)
{
	return block->first && flow_at(flow, block->first - 1)->is_end &&
	       flow_at(flow, block->first)->is_nop && flow_at(flow, block->end - 1)->is_nop;
}

static void connect_blocks(struct graph *graph, const struct flow *flow)
{
	uint32_t hub = flow->blocks.count;

	for (uint32_t i = 0; i < hub; i++) {
		const struct instruction *last = flow_at(flow, flow->blocks.at[i].end - 1);
		uint32_t target = flow_target(flow, last);

		if (target != FLOW_NONE)
			connect(graph, i, flow->instructions.at[target].block);
		if (last->branch == BRANCH_INDIRECT_JUMP)
			connect(graph, i, hub);
	}
	for (uint32_t i = 0; i < hub; i++) {
		const struct block *block = &flow->blocks.at[i];

		// Unoptimised code does jump to a lone nop.
		if (is_padding(flow, block) && !graph->nodes[i].predecessors.count)
			continue;
		if (i && !graph->nodes[i].predecessors.count && flow->has_indirect_jump)
			connect(graph, hub, i);
		if (i + 1 < hub && !flow_at(flow, block->end - 1)->is_end)
			connect(graph, i, i + 1);
	}
}

// Appends the blocks to the flow's order as it leaves them.
static void search(struct graph *graph, struct flow *flow, uint32_t at)
{
	while (at != FLOW_NONE) {
		struct node *node = &graph->nodes[at];
		uint32_t next;

		if (!node->entered) {
			node->entered = ++graph->clock;
			vec_push(&graph->entry_order, at);
		}
		if (node->tried == node->successors.count) {
			node->left = ++graph->clock;
			if (at < flow->blocks.count)
				vec_push(&flow->order, at);
			at = node->parent;
			continue;
		}
		next = node->successors.at[node->tried++];
		if (!graph->nodes[next].entered) {
			graph->nodes[next].parent = at;
			at = next;
		}
	}
}

static uint32_t outermost(struct graph *graph, uint32_t at)
{
	struct node *nodes = graph->nodes;

	while (nodes[at].outermost != at)
		at = nodes[at].outermost = nodes[nodes[at].outermost].outermost;
	return at;
}

static bool is_beneath(const struct node *node, const struct node *header)
{
	return node->entered >= header->entered && node->left <= header->left;
}

static void push_predecessors(index_list *waiting, const struct node *node,
			      const struct graph *graph, const struct node *header)
{
	vec_for_each(from, &node->predecessors) {
		if (is_beneath(&graph->nodes[*from], header))
			vec_push(waiting, *from);
	}
}

static void collect_loop(struct graph *graph, struct flow *flow, uint32_t header)
{
	struct node *head = &graph->nodes[header];
	bool threaded = header == flow->blocks.count;
	index_list waiting = { 0 };

	push_predecessors(&waiting, head, graph, head);
	if (!waiting.count)
		return;
	head->loop = flow->loops.count;
	head->starts_loop = true;
	vec_push(&flow->loops,
		 (struct flow_loop){ threaded ? waiting.at[0] : header, FLOW_NONE, threaded });
	while (waiting.count) {
		uint32_t at = outermost(graph, waiting.at[--waiting.count]);
		struct node *node = &graph->nodes[at];

		if (at == header)
			continue;
		node->outermost = header;
		if (node->loop == FLOW_NONE)
			node->loop = head->loop;
		else
			flow->loops.at[node->loop].outer = head->loop;
		push_predecessors(&waiting, node, graph, head);
	}
	vec_free(&waiting);
}

static void reverse(index_list *list)
{
	for (size_t i = 0; i < list->count / 2; i++) {
		uint32_t first = list->at[i];

		list->at[i] = list->at[list->count - 1 - i];
		list->at[list->count - 1 - i] = first;
	}
}

// How far down the order an edge of the loop reaches; the way back to the header passes everything.
static void extend_reach(const struct flow *flow, const struct graph *graph, uint32_t loop,
			 uint32_t from, uint32_t *reach)
{
	vec_for_each(to, &graph->nodes[from].successors) {
		if (*to == flow->loops.at[loop].header || *to == flow->blocks.count)
			reach[loop] = 0;
		else if (flow_loop_within(flow, loop, *to) != FLOW_NONE &&
			 graph->nodes[*to].left < reach[loop])
			reach[loop] = graph->nodes[*to].left;
	}
}

// The search left the blocks in the reverse of their order, so a later one has a smaller `left`.
static void mark_unavoidable(struct flow *flow, const struct graph *graph)
{
	uint32_t *reach = allocate(flow->loops.count + 1, sizeof(*reach));

	memset(reach, 0xff, flow->loops.count * sizeof(*reach));
	vec_for_each(index, &flow->order) {
		struct block *block = &flow->blocks.at[*index];

		if (block->loop == FLOW_NONE)
			continue;
		block->always = !flow->loops.at[block->loop].threaded &&
				reach[block->loop] >= graph->nodes[*index].left;
		extend_reach(flow, graph, block->loop, *index, reach);
		if (flow->loops.at[block->loop].outer != FLOW_NONE)
			extend_reach(flow, graph, flow->loops.at[block->loop].outer, *index, reach);
	}
	free(reach);
}

static void list_edges(struct flow *flow, const struct graph *graph)
{
	for (uint32_t i = 0; i < graph->count; i++) {
		vec_for_each(to, &graph->nodes[i].successors) {
			const struct node *end = &graph->nodes[*to];
			bool enters = end->starts_loop && !is_beneath(&graph->nodes[i], end);

			vec_push(&flow->edges,
				 (struct flow_edge){ i, *to, enters ? end->loop : FLOW_NONE });
		}
	}
}

void flow_find_loops(struct flow *flow)
{
	uint32_t hub = flow->blocks.count;
	struct graph graph = { allocate(hub + 1, sizeof(*graph.nodes)), hub + 1 };

	for (uint32_t i = 0; i <= hub; i++)
		graph.nodes[i] =
			(struct node){ .parent = FLOW_NONE, .loop = FLOW_NONE, .outermost = i };
	connect_blocks(&graph, flow);
	for (uint32_t i = 0; i <= hub; i++) {
		if (!graph.nodes[i].entered)
			search(&graph, flow, i);
	}
	reverse(&flow->order);
	reverse(&graph.entry_order);
	vec_for_each(header, &graph.entry_order)
		collect_loop(&graph, flow, *header);
	for (uint32_t i = 0; i < hub; i++) {
		uint32_t parent = graph.nodes[i].parent;

		flow->blocks.at[i].parent = parent == hub ? graph.nodes[hub].parent : parent;
		flow->blocks.at[i].loop = graph.nodes[i].loop;
	}
	mark_unavoidable(flow, &graph);
	list_edges(flow, &graph);
	for (uint32_t i = 0; i <= hub; i++) {
		vec_free(&graph.nodes[i].successors);
		vec_free(&graph.nodes[i].predecessors);
	}
	vec_free(&graph.entry_order);
	free(graph.nodes);
}

uint32_t flow_loop_within(const struct flow *flow, uint32_t loop, uint32_t block)
{
	uint32_t inner = flow->blocks.at[block].loop;

	while (inner != loop && inner != FLOW_NONE && flow->loops.at[inner].outer != loop)
		inner = flow->loops.at[inner].outer;
	return inner;
}
