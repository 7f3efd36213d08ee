// SPDX-License-Identifier: GPL-2.0-only
// Corrects for the ways in which samples see some branches more often than others. No decision here
// depends on whether the branch in question was mispredicted, since that would skew the rates.
#include "analysis/window.h"

#define PRIVILEGES PERF_SAMPLE_BRANCH_PLM_ALL
// Fewer records than this say too little of how fast the code ran.
#define MIN_TIMED_RECORDS 6
// How many branches an interrupt may trail the event that raised it.
#define SKID_RECORDS 8

struct window_rules window_rules_of(const struct source_event *event, const struct origin *origin)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t filter = attr->branch_sample_type;
	// IBS is how AMD makes any event precise.
	bool ibs = event_is_ibs_op(event) || (attr->precise_ip && origin_is_amd(origin));

	return (struct window_rules){
		.usable = attr->sample_type & PERF_SAMPLE_BRANCH_STACK
				  ? filter && !(filter & PERF_SAMPLE_BRANCH_CALL_STACK)
				  : event_is_ibs_op(event) && attr->sample_type & PERF_SAMPLE_RAW,
		.trigger = trigger_of(event, origin),
		.ibs = ibs,
		.filtered = !ibs && !(filter & PERF_SAMPLE_BRANCH_ANY),
		.user_only = !ibs && !attr->exclude_kernel &&
			     (filter & PRIVILEGES) == PERF_SAMPLE_BRANCH_USER,
	};
}

static bool same_entries(const struct perf_branch_entry *a, const struct perf_branch_entry *b,
			 size_t count)
{
	return !memcmp(a, b, count * sizeof(*a));
}

// A steady loop looks the same in every sample, without any record being seen twice.
static bool is_periodic(const struct perf_branch_entry *entries, size_t count)
{
	for (size_t shift = 1; shift <= count / 2; shift++) {
		if (same_entries(entries, entries + shift, count - shift))
			return true;
	}
	return false;
}

static bool overlaps(const struct window *window, const struct remembered_window *before)
{
	for (size_t shift = 0; shift <= window->count / 2; shift++) {
		size_t shared = window->count - shift;

		if (shared <= before->count &&
		    same_entries(window->entries + shift, before->entries, shared))
			return !is_periodic(before->entries, shared);
	}
	return false;
}

// Returns false for records that only sat still while the CPU was in the kernel.
static bool assign_cluster(struct window *window, const struct window_rules *rules,
			   struct window_memory *memory, const struct sample *sample)
{
	struct remembered_window *before =
		&memory->recent[(uint32_t)sample->tid % ARRAY_SIZE(memory->recent)];
	bool known = before->tid == sample->tid;

	window->cluster = ++memory->clusters;
	window->repeat = false;
	if (!rules->filtered && !rules->user_only)
		return true;
	if (known && rules->user_only && sample_in_kernel(sample) &&
	    before->count == window->count &&
	    same_entries(window->entries, before->entries, window->count))
		return false;
	if (known && rules->filtered && overlaps(window, before)) {
		window->cluster = before->cluster;
		window->repeat = true;
	}
	before->tid = sample->tid;
	before->count = window->count;
	before->cluster = window->cluster;
	memcpy(before->entries, window->entries, window->count * sizeof(*window->entries));
	return true;
}

// Samples by time favour slow code. The cycles of the other records say by how much; a record's own
// and the next one's hold its misprediction, so they stay out of its weight.
static bool weigh_by_speed(struct window *window, double share)
{
	const struct perf_branch_entry *entries = window->entries;
	size_t timed = window->count - window->first + 1;
	unsigned int total = 0;

	if (timed < MIN_TIMED_RECORDS)
		return false;
	for (size_t i = window->first - 1; i < window->count; i++)
		total += entries[i].cycles;
	if (total < timed / 2)
		return false;
	share *= (double)(timed - 2);
	for (size_t i = window->first; i < window->end; i++) {
		unsigned int others = total - entries[i].cycles - entries[i - 1].cycles;

		window->weights[i] = share / (others < timed - 2 ? (double)(timed - 2) : others);
	}
	return true;
}

static void weigh(struct window *window, const struct window_rules *rules, uint64_t period)
{
	// Entries are dropped for being on a wrong path, or the kernel's. The rest stand for them
	// too.
	size_t usual =
		(2 * window->count > rules->depth ? window->count : rules->depth) - window->first;
	double share = (double)period / (double)(usual < period ? usual : period);

	window->scaled = !rules->filtered && !rules->ibs && rules->trigger == TRIGGER_CYCLES &&
			 weigh_by_speed(window, share);
	if (window->scaled)
		return;
	window->scaled = rules->ibs ? rules->trigger == TRIGGER_INSTRUCTIONS
				    : !rules->filtered && rules->trigger == TRIGGER_TAKEN;
	// Among samples that are weighed by speed, one without timing passes for ordinary code.
	if (rules->trigger == TRIGGER_CYCLES)
		share /= 10;
	for (size_t i = window->first; i < window->end; i++)
		window->weights[i] = share;
}

bool window_open(struct window *window, struct window_rules *rules, struct window_memory *memory,
		 const struct sample *sample)
{
	size_t count =
		sample->branch_count < MAX_BRANCH_DEPTH ? sample->branch_count : MAX_BRANCH_DEPTH;

	while (count && !sample->branches[count - 1].from)
		count--;
	window->entries = sample->branches;
	window->count = count;
	// The stall after a misprediction attracts samples by time, which find it among the newest.
	window->first = 0;
	if (!rules->ibs && trigger_is_time(rules->trigger))
		window->first = count < 2 * SKID_RECORDS ? (count + 1) / 2 : SKID_RECORDS;
	if (count <= window->first || !assign_cluster(window, rules, memory, sample))
		return false;
	if (count > rules->depth)
		rules->depth = count;
	// A period shorter than the records are deep leaves the older ones to the previous sample.
	window->end = count;
	if (rules->trigger >= TRIGGER_CYCLES && sample->period < count - window->first)
		window->end = window->first + sample->period;
	weigh(window, rules, sample->period);
	return true;
}
