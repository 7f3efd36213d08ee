// SPDX-License-Identifier: GPL-2.0-only
/* Looks events up, and applies the threshold, edge and invert fields. */
#include "events.h"

#define SLOT_SIGNALS (ONE(SIG_INSTRUCTIONS) - 1)

struct selection event_selection(u64 selector)
{
	return (struct selection){
		.code = BITS_OF(selector, 0, 8),
		.umask = BITS_OF(selector, 8, 8),
		.edge = BITS_OF(selector, 18, 1),
		.invert = BITS_OF(selector, 23, 1),
		.cmask = BITS_OF(selector, 24, 8),
	};
}

bool event_may_use(const struct event_set *set, const struct selection *event, unsigned int counter)
{
	for (const struct constraint *rule = set->constraints; rule && rule->counters; rule++) {
		if (event->code >= rule->first_code && event->code <= rule->last_code &&
		    (rule->umask == ANY_UMASK || rule->umask == event->umask))
			return rule->counters & FLAG(counter);
	}
	return true;
}

static bool applies(const struct event *row, const struct selection *event)
{
	u8 umask = row->flags & EVENT_EXACT ? event->umask : event->umask & row->umask;

	return umask == row->umask && !!(row->flags & EVENT_EDGE) == event->edge &&
	       (!row->cmask || row->cmask == event->cmask);
}

static struct event look_up(const struct event_set *set, const struct selection *event)
{
	struct event sum = { 0 };

	for (size_t i = 0; i < MAX_EVENT_TABLES && set->tables[i] && !sum.code; i++) {
		for (const struct event *row = set->tables[i]; row->code; row++) {
			if (row->code != event->code)
				continue;
			sum.code = row->code;
			if (applies(row, event)) {
				sum.signals |= row->signals;
				sum.flags |= row->flags;
				sum.cmask |= row->cmask;
			}
		}
	}
	return sum;
}

static signal_set offcore_signals(u64 request)
{
	const u64 any_response = FLAG(16), l3_hit = 0xfULL << 18, l3_miss = 0x1ffULL << 22;
	u64 levels = 0;

	if (request & (any_response | l3_hit))
		levels |= L3_HIT;
	if (request & (any_response | l3_miss))
		levels |= FLAG(LEVEL_DRAM);
	return (request & FLAG(0) ? LOADS(levels) : 0) | (request & FLAG(1) ? STORES(levels) : 0);
}

/*
 * Turns a count into the cycles in which it reaches the threshold. The model's core moves either
 * a full width of micro-ops in a cycle or none, and anything else happens once a cycle at most.
 */
static void apply_threshold(struct event *event, unsigned int threshold, unsigned int width)
{
	bool flows = event->signals & (SLOT_SIGNALS | ONE(SIG_INSTRUCTIONS));

	if (!flows || (event->flags & EVENT_CYCLES)) {
		if (threshold > 1)
			event->signals = 0;
		return;
	}
	event->flags |= EVENT_CYCLES;
	if (threshold > width)
		event->signals = 0;
	else if (threshold == width)
		event->signals &= ~ONE(SIG_FETCH_BANDWIDTH);
}

void event_sum(struct formula *formula, signal_set signals, unsigned int flags, unsigned int width)
{
	int weight = PARTS_PER_SLOT * width;

	if (flags & EVENT_CYCLES)
		weight = PARTS_PER_SLOT;
	if (flags & EVENT_REFERENCE)
		weight = REFERENCE_PARTS;
	if (flags & EVENT_CRYSTAL)
		weight = PARTS_PER_SLOT / 8;
	formula->count = 0;
	for (unsigned int signal = 0; signals; signal++, signals >>= 1) {
		if (signals & 1) {
			formula->terms[formula->count].signal = signal;
			formula->terms[formula->count++].weight = weight;
		}
	}
}

static void subtract_from_cycles(struct formula *formula)
{
	for (unsigned int i = 0; i < formula->count; i++)
		formula->terms[i].weight = -formula->terms[i].weight;
	formula->terms[formula->count].signal = SIG_SLOTS;
	formula->terms[formula->count++].weight = PARTS_PER_SLOT;
}

void event_formula(struct formula *formula, const struct event_set *set,
		   const struct selection *event, unsigned int width)
{
	struct event found = look_up(set, event);
	bool known = found.signals;

	if (found.flags & EVENT_OFFCORE)
		found.signals &= offcore_signals(event->offcore);
	if (event->cmask && !found.cmask)
		apply_threshold(&found, event->cmask, width);
	event_sum(formula, found.signals, found.flags, width);
	if (known && event->invert && event->cmask)
		subtract_from_cycles(formula);
}
