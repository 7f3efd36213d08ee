// SPDX-License-Identifier: GPL-2.0-only
// Counts each sample once, and looks at symbols only to merge stacks.
#include "analysis/hotspots.h"

#include "analysis/stack.h"

static uint32_t context_of(struct hotspots *hotspots, const struct sample *sample, uint32_t event)
{
	struct hot_context context = { event };
	unsigned int by = hotspots->by;

	if (by & (BY_COMMAND | BY_PROCESS | BY_THREAD))
		context.command = by & BY_THREAD ? sample->task->name : sample->task->process->name;
	if (by & (BY_PROCESS | BY_THREAD))
		context.pid = sample->pid;
	if (by & BY_THREAD)
		context.tid = sample->tid;
	if (by & BY_CPU)
		context.cpu = sample->cpu;
	if (by & BY_TIME && sample->time > hotspots->profile->totals.first_time) {
		context.time_ns = sample->time - hotspots->profile->totals.first_time;
		context.time_ns -= context.time_ns % hotspots->slice_ns;
	}
	if (!hotspots->contexts.items.count ||
	    memcmp(&context, pool_bytes(&hotspots->contexts, hotspots->last_context),
		   sizeof(context)) != 0)
		hotspots->last_context = pool_add(&hotspots->contexts, &context, sizeof(context));
	return hotspots->last_context;
}

// The first location that was seen in the same function.
static uint32_t delegate_of(struct hotspots *hotspots, uint32_t location)
{
	uint32_t *delegate =
		vec_grow_to(&hotspots->delegates, symbols_function(hotspots->merging, location));

	*delegate = *delegate ?: location + 1;
	return *delegate - 1;
}

static uint32_t place_of(struct hotspots *hotspots, const struct sample *sample)
{
	uint32_t stack[MAX_STACK_DEPTH], *lone;
	size_t depth;

	if (!hotspots->with_stacks)
		return profile_locate_ip(hotspots->profile, sample);
	depth = stack_of(hotspots->profile, sample, stack);
	for (size_t i = 0; hotspots->merging && i < depth; i++)
		stack[i] = delegate_of(hotspots, stack[i]);
	if (depth > 1)
		return pool_add(&hotspots->stacks, stack, depth * sizeof(*stack));
	// Code without frame pointers has no callers, and so needs no hashing.
	lone = vec_grow_to(&hotspots->lone_stacks, stack[0]);
	*lone = *lone ?: 1 + pool_add(&hotspots->stacks, stack, sizeof(*stack));
	return *lone - 1;
}

// Most places are seen in one context only, and an array costs fewer cache misses than a table.
static struct hot_tally *tally_of(struct hotspots *hotspots, uint32_t context, uint32_t place)
{
	uint32_t *first = vec_grow_to(&hotspots->first_tally, place);
	struct hot_tally fresh = { context, place };

	if (!*first) {
		vec_push(&hotspots->tallies, fresh);
		*first = hotspots->tallies.count;
	}
	if (hotspots->tallies.at[*first - 1].context == context)
		return &hotspots->tallies.at[*first - 1];
	return table_element(&hotspots->other_tallies, &hotspots->tallies, place, context, fresh);
}

void hotspots_add_as(struct hotspots *hotspots, const struct sample *sample, uint32_t event,
		     uint64_t weight)
{
	uint32_t context = context_of(hotspots, sample, event), place = place_of(hotspots, sample);
	struct hot_tally *tally = tally_of(hotspots, context, place);
	double period = (double)weight;

	tally->tid = !tally->amount.samples || tally->tid == sample->tid ? sample->tid : -1;
	hot_amount_add(&tally->amount, &(struct hot_amount){ 1, period, period * period });
}

void hotspots_free(struct hotspots *hotspots)
{
	pool_free(&hotspots->contexts);
	pool_free(&hotspots->stacks);
	vec_free(&hotspots->tallies);
	vec_free(&hotspots->delegates);
	vec_free(&hotspots->lone_stacks);
	vec_free(&hotspots->first_tally);
	table_free(&hotspots->other_tallies);
}
