// SPDX-License-Identifier: GPL-2.0-only
// A heap of streaks over recycled blocks of records.
#include "profile/order.h"

#include <string.h>

struct order_block {
	struct order_block *next;
	size_t streaks; // that still use it, the open one included
	char bytes[1 << 18];
};

static size_t stored_size(const struct perf_event_header *record)
{
	return offsetof(struct ordered_record, header) + ((record->size + 7UL) & ~7UL);
}

static bool before(const struct order_streak *a, const struct order_streak *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void release(struct order *order, struct order_block *block)
{
	if (!block || --block->streaks)
		return;
	block->next = order->spare;
	order->spare = block;
}

static void close_streak(struct order *order)
{
	struct order_streak *open = &order->open;
	size_t i = order->heap.count;

	if (open->at == open->end)
		return;
	open->time = ((struct ordered_record *)open->at)->time;
	open->block->streaks++;
	vec_push(&order->heap, *open);
	for (; i && before(open, &order->heap.at[(i - 1) / 2]); i = (i - 1) / 2)
		order->heap.at[i] = order->heap.at[(i - 1) / 2];
	order->heap.at[i] = *open;
	open->at = open->end;
	open->serial++;
}

static void start_block(struct order *order)
{
	struct order_block *block = order->spare;

	if (block)
		order->spare = block->next;
	else
		block = reallocate(NULL, 1, sizeof(*block));
	close_streak(order);
	release(order, order->open.block);
	block->streaks = 1;
	order->open.block = block;
	order->open.at = order->open.end = block->bytes;
}

void order_add(struct order *order, const struct perf_event_header *record, uint64_t time,
	       uint32_t event)
{
	struct order_streak *open = &order->open;
	size_t size = stored_size(record);
	struct ordered_record *copy;

	if (!open->block || (size_t)((char *)(open->block + 1) - open->end) < size)
		start_block(order);
	else if (time < order->last_time)
		close_streak(order);
	copy = (struct ordered_record *)open->end;
	copy->time = order->last_time = time;
	copy->event = event;
	memcpy(open->end + offsetof(struct ordered_record, header), record, record->size);
	open->end += size;
	order->bytes += size;
}

static void sift_down(struct order_streak *heap, size_t count)
{
	struct order_streak top = heap[0];
	size_t i = 0;

	for (size_t child = 1; child < count; i = child, child = 2 * i + 1) {
		child += child + 1 < count && before(&heap[child + 1], &heap[child]);
		if (before(&top, &heap[child]))
			break;
		heap[i] = heap[child];
	}
	heap[i] = top;
}

const struct ordered_record *order_take(struct order *order, uint64_t limit)
{
	const struct ordered_record *record;
	struct order_streak *top;

	close_streak(order);
	top = order->heap.at;
	if (!order->heap.count || top->time > limit)
		return NULL;
	record = (const struct ordered_record *)top->at;
	top->at += stored_size(&record->header);
	order->bytes -= stored_size(&record->header);
	if (top->at == top->end) {
		release(order, top->block);
		*top = order->heap.at[--order->heap.count];
	} else {
		top->time = ((struct ordered_record *)top->at)->time;
		// Hundreds of CPUs are more streams than the hardware follows.
		__builtin_prefetch(top->at + 128);
	}
	if (order->heap.count > 1)
		sift_down(top, order->heap.count);
	return record;
}

void order_free(struct order *order)
{
	vec_for_each(streak, &order->heap)
		release(order, streak->block);
	release(order, order->open.block);
	while (order->spare) {
		struct order_block *block = order->spare;

		order->spare = block->next;
		free(block);
	}
	vec_free(&order->heap);
	*order = (struct order){ 0 };
}
