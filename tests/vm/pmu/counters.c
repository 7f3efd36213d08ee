// SPDX-License-Identifier: GPL-2.0-only
/* Evaluates the counters' formulas. */
#include "counters.h"

/* No instruction takes more slots than this, nor adds more to any other signal. */
#define MAX_INSTRUCTION_SLOTS 2048
#define MAX_INSTRUCTION_EVENTS 16

static u64 evaluate(const struct counters *counters, const struct counter *counter)
{
	const struct formula *formula = &counter->formula;
	u64 sum = 0;

	for (unsigned int i = 0; i < formula->count; i++)
		sum += counters->signals[formula->terms[i].signal] * formula->terms[i].weight;
	return sum;
}

void counters_init(struct counters *counters, const u64 *signals, unsigned int width)
{
	counters->signals = signals;
	counters->parts_per_event = PARTS_PER_SLOT * width;
	counters_resume(counters);
}

u32 counters_fold(struct counters *counters)
{
	u32 wrapped = 0;

	for_each_bit(index, counters->running) {
		struct counter *counter = &counters->all[index];
		u64 now = evaluate(counters, counter);

		/* An inverted event can dip: a fused pair is two instructions in one slot. */
		if ((int64_t)(now - counter->mark) <= 0)
			continue;
		counter->parts += now - counter->mark;
		counter->mark = now;
		counter->value += counter->parts / counters->parts_per_event;
		counter->parts %= counters->parts_per_event;
		if (counter->value > COUNTER_MASK)
			wrapped |= FLAG(index);
		counter->value &= COUNTER_MASK;
	}
	return wrapped;
}

/* Says whether the counter is one whose overflow a single comparison can tell. */
static bool note_deadline(struct counters *counters, const struct counter *counter)
{
	const struct formula *formula = &counter->formula;
	u64 weight = formula->terms[0].weight;
	u64 *deadline;

	if (formula->count != 1)
		return false;
	if (formula->terms[0].signal == SIG_INSTRUCTIONS)
		deadline = &counters->due_instruction;
	else if (formula->terms[0].signal == SIG_SLOTS)
		deadline = &counters->due_slot;
	else
		return false;
	*deadline = smaller(*deadline, (counter->due + weight - 1) / weight);
	return true;
}

void counters_resume(struct counters *counters)
{
	counters->running = counters->user ? counters->in_user : counters->in_kernel;
	counters->due_instruction = UINT64_MAX;
	counters->due_slot = UINT64_MAX;
	counters->checked = counters->running & counters->watched;
	for_each_bit(index, counters->running) {
		struct counter *counter = &counters->all[index];
		u64 room = FLAG(COUNTER_BITS) - counter->value;

		counter->mark = evaluate(counters, counter);
		counter->due = counter->mark + room * counters->parts_per_event - counter->parts;
		if (counters->watched & ~counters->precise & FLAG(index) &&
		    note_deadline(counters, counter))
			counters->checked &= ~FLAG(index);
	}
}

static int64_t parts_left(const struct counters *counters, unsigned int index)
{
	return (int64_t)(counters->all[index].due - evaluate(counters, &counters->all[index]));
}

bool counters_due(const struct counters *counters)
{
	if (counters->signals[SIG_INSTRUCTIONS] >= counters->due_instruction ||
	    counters->signals[SIG_SLOTS] >= counters->due_slot)
		return true;
	for_each_bit(index, counters->checked) {
		if (parts_left(counters, index) <= 0)
			return true;
	}
	return false;
}

bool counters_precise_soon(const struct counters *counters, unsigned int instructions)
{
	for_each_bit(index, counters->running & counters->precise) {
		const struct formula *formula = &counters->all[index].formula;
		int64_t step = MAX_INSTRUCTION_EVENTS * counters->parts_per_event;

		if (formula->count && formula->terms[0].signal < SIG_INSTRUCTIONS)
			step = MAX_INSTRUCTION_SLOTS * PARTS_PER_SLOT;
		if (formula->count && formula->terms[formula->count - 1].signal == SIG_SLOTS)
			step = MAX_INSTRUCTION_SLOTS * PARTS_PER_SLOT;
		if (parts_left(counters, index) <= step * instructions)
			return true;
	}
	return false;
}
