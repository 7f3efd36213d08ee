// SPDX-License-Identifier: GPL-2.0-only
// Joins the sampled address, the call chain and any stack that the branch records keep.
#include "analysis/stack.h"

static bool has_branch_stacks(const struct source_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool event_has_stacks(const struct source_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN || has_branch_stacks(event);
}

bool source_has_stacks(const struct source *source)
{
	vec_for_each(event, &source->events) {
		if (event_has_stacks(event))
			return true;
	}
	return false;
}

size_t stack_of(struct profile *profile, const struct sample *sample,
		uint32_t stack[MAX_STACK_DEPTH])
{
	bool by_branches = sample->branch_count &&
			   has_branch_stacks(&profile->source->events.at[sample->event]);
	uint64_t own = sample_in_kernel(sample) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	uint64_t context = own;
	bool first = true, lost = false;
	size_t depth = 0;

	stack[depth++] = profile_locate_ip(profile, sample);
	for (size_t i = 0; i < sample->callchain_size && depth < MAX_STACK_DEPTH; i++) {
		uint64_t address = sample->callchain[i];

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			context = address;
			first = true;
			lost = false;
			continue;
		}
		lost |= context != (uint64_t)PERF_CONTEXT_KERNEL &&
			context != (uint64_t)PERF_CONTEXT_USER;
		// A context starts where it was interrupted, which the sample itself says better.
		if (!lost && !(first && context == own)) {
			stack[depth] = profile_locate(profile, sample, address - !first);
			// Code without frame pointers sends the walk off into data, for good.
			lost = profile_object(profile, stack[depth])->kind == OBJECT_OTHER &&
			       context == (uint64_t)PERF_CONTEXT_USER;
			depth += !lost;
		}
		lost |= by_branches && context == (uint64_t)PERF_CONTEXT_USER;
		first = false;
	}
	for (size_t i = 0; by_branches && i < sample->branch_count && depth < MAX_STACK_DEPTH;
	     i++) {
		if (sample->branches[i].from)
			stack[depth++] = profile_locate(profile, sample, sample->branches[i].from);
	}
	return depth;
}
