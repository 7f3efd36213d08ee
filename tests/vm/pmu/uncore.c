// SPDX-License-Identifier: GPL-2.0-only
/* Runs the units that uncore_units.c describes. The machine has one package and one L3. */
#include "uncore.h"

#include "clock.h"
#include "parts.h"

#include <string.h>

#define BOX_FREEZE FLAG(0)
#define BOX_RESET_CONTROLS FLAG(8)
#define BOX_RESET_COUNTS FLAG(9)
#define BOX_FILTER_OFFSET 0xe

struct box {
	u64 control;
	u64 filter;
	u64 controls[MAX_BOX_COUNTERS];
	u64 counts[MAX_BOX_COUNTERS];
	u64 marks[MAX_BOX_COUNTERS];
};

static struct box boxes[MAX_UNITS][MAX_BOXES];
static u64 global_control;

static u64 total(const struct uncore_unit *unit, unsigned int box, u64 control)
{
	u32 counts = 0, slices = unit->sliced ? FLAG(box) : LOW_BITS(L3_SLICES);
	u64 sum;

	for (const struct uncore_event *row = unit->events; row->counts; row++) {
		if ((control & row->mask) == row->match) {
			counts |= row->counts;
			slices = row->slices ? row->slices : slices;
		}
	}
	sum = counts & COUNT_CLOCK ? clock_core_cycles(clock_ns()) : 0;
	for_each_bit(slice, slices & LOW_BITS(L3_SLICES)) {
		const struct traffic *traffic = &cache_traffic[slice];

		sum += (counts & COUNT_HITS ? traffic->lookups - traffic->dram_reads : 0) +
		       (counts & COUNT_READS ? traffic->dram_reads : 0) +
		       (counts & COUNT_WRITES ? traffic->dram_writes : 0);
	}
	return sum;
}

/* Adds to a box's counts what has happened since the marks, or only moves the marks. */
static void update_box(const struct uncore_unit *unit, unsigned int index, bool add)
{
	const struct uncore *uncore = config.part.uncore;
	struct box *box = &boxes[unit - uncore->units][index];

	add = add && (global_control & uncore->global_mask) == uncore->global_running &&
	      !(box->control & BOX_FREEZE);
	for (unsigned int i = 0; i < unit->counters; i++) {
		u64 now = total(unit, index, box->controls[i]), *count = &box->counts[i];

		if (add && (box->controls[i] & unit->enable) == unit->enable)
			*count += now - box->marks[i];
		*count = unit->saturates ? smaller(*count, FLAG(unit->bits))
					 : *count & LOW_BITS(unit->bits);
		box->marks[i] = now;
	}
}

static enum msr_result access_box_control(struct box *box, struct msr *msr)
{
	enum msr_result result =
		msr_plain(msr, &box->control, BOX_FREEZE | BOX_RESET_CONTROLS | BOX_RESET_COUNTS);

	if (box->control & BOX_RESET_CONTROLS)
		memset(box->controls, 0, sizeof(box->controls));
	if (box->control & BOX_RESET_COUNTS)
		memset(box->counts, 0, sizeof(box->counts));
	box->control &= BOX_FREEZE;
	return result;
}

/* Which of a box's counters an address this far from the first one names, or -1. */
static int counter_at(const struct uncore_unit *unit, u32 offset)
{
	if (offset % unit->counter_stride || offset / unit->counter_stride >= unit->counters)
		return -1;
	return (int)(offset / unit->counter_stride);
}

static enum msr_result access_box(const struct uncore_unit *unit, unsigned int index,
				  struct msr *msr)
{
	struct box *box = &boxes[unit - config.part.uncore->units][index];
	u32 address = msr->index - index * unit->box_stride;
	int control = counter_at(unit, address - unit->control);
	int count = counter_at(unit, address - unit->count);
	enum msr_result result;

	if (unit->box_control && address == unit->box_control + BOX_FILTER_OFFSET)
		return msr_plain(msr, &box->filter, LOW_BITS(10));
	if (control < 0 && count < 0 && (!unit->box_control || address != unit->box_control))
		return MSR_UNKNOWN;
	update_box(unit, index, true);
	if (control >= 0)
		result = msr_plain(msr, &box->controls[control], unit->valid);
	else if (count >= 0)
		result =
			msr_plain(msr, &box->counts[count], LOW_BITS(unit->bits + unit->saturates));
	else
		result = access_box_control(box, msr);
	update_box(unit, index, false);
	return result;
}

enum msr_result uncore_access(struct msr *msr)
{
	const struct uncore *uncore = config.part.uncore;
	bool global = uncore->global_control && msr->index == uncore->global_control;
	enum msr_result result = MSR_UNKNOWN;

	if (uncore->box_count && msr->index == uncore->box_count)
		return msr_read_only(msr, uncore->box_count_value);
	for (const struct uncore_unit *unit = uncore->units; unit < uncore->units + MAX_UNITS;
	     unit++) {
		for (unsigned int box = 0; box < unit->boxes && result == MSR_UNKNOWN; box++) {
			if (global)
				update_box(unit, box, true);
			else
				result = access_box(unit, box, msr);
		}
	}
	return global ? msr_plain(msr, &global_control, 7ULL << 29 | LOW_BITS(8)) : result;
}

/* On AMD, numbers 6 to 9 and from 16 on are the fabric's counters, and 10 to 15 the L3's. */
bool uncore_rdpmc(u32 index, u64 *value)
{
	const struct uncore_unit *unit = &config.part.uncore->units[within(index, 10, 6) ? 0 : 1];
	u32 counter = within(index, 10, 6) ? index - 10 : index - (index < 10 ? 6 : 12);
	struct msr msr = { .index = unit->count + counter * unit->counter_stride };

	if (!config.part.amd || counter >= unit->counters || uncore_access(&msr) != MSR_DONE)
		return false;
	*value = msr.value;
	return true;
}
