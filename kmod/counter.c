// SPDX-License-Identifier: GPL-2.0-only
/* Keeps each counter's count and sampling phase, on and off the hardware. */
#include "counter.h"

#include "nmi.h"
#include "period.h"
#include "sample.h"

/* A sampler this many periods from its overflow was armed for a rate that has since dropped. */
#define STALE_PERIODS 8

/* IBS and PERF_METRICS have no register of their own to count in. */
static u64 read_register(const struct pmuscope_event *event)
{
	return event->count_msr ? pmc_read(event->rdpmc) & event->width : 0;
}

static __always_inline void write_register(const struct pmuscope_event *event, u32 left)
{
	/* The odd half of a pair holds bits 63:48. */
	if (event->flags & PMUSCOPE_COUNT_PAIRED)
		msr_write(event->count_msr + 2, left ? 0xffff : 0);
	msr_write(event->count_msr, -(u64)left & event->width);
}

static void restart_period(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	counter->left = counter->event->period ? pmuscope_period_now(cpu, counter) : 0;
	counter->weight = counter->left;
	counter->overdue = false;
}

void pmuscope_counter_init(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
			   const struct pmuscope_event *event)
{
	*counter = (struct pmuscope_counter){ .event = event, .period = event->period };
	if (event->frequency)
		counter->period = pmuscope_period_near(event, event->period);
	restart_period(cpu, counter);
	/* llvm-profgen takes a recording that opens with a bare sample for one of call stacks. */
	if (cpu->plan->lbr && cpu->plan->bare && pmuscope_event_takes_branches(event) &&
	    !event->frequency)
		counter->weight = counter->left = event->min_period;
	pmuscope_cpu_borrow(cpu, event->select_msr);
	pmuscope_cpu_borrow(cpu, event->count_msr);
	pmuscope_cpu_borrow(cpu, event->extra_msr);
	if (event->flags & PMUSCOPE_COUNT_PAIRED) {
		pmuscope_cpu_borrow(cpu, event->select_msr + 2);
		pmuscope_cpu_borrow(cpu, event->count_msr + 2);
	}
}

u64 pmuscope_counter_take(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	u64 total, fresh;
	u32 nmis;

	do {
		nmis = READ_ONCE(cpu->nmis);
		barrier();
		total = READ_ONCE(counter->offset) + read_register(counter->event);
		barrier();
	} while (nmis != READ_ONCE(cpu->nmis));
	fresh = (total - counter->seen) & counter->event->width;
	counter->seen = total;
	/*
	 * It has gone backwards. PEBS can drop an event as it reloads, and where RDPMC is open to
	 * everyone, perf zeroes each counter that it once used at the next task switch.
	 */
	return fresh > counter->event->width / 2 ? 0 : fresh;
}

void pmuscope_counter_place(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	const struct pmuscope_event *event = counter->event;

	counter->seen = counter->offset = 0;
	if (event->count_msr) {
		write_register(event, counter->left);
		counter->offset = counter->left;
	}
	if (event->extra_msr)
		msr_write(event->extra_msr, event->extra);
	cpu->slots[event->slot] = counter;
	pmuscope_pmu->select(cpu, counter);
	barrier();
	if (event->period && !(event->flags & PMUSCOPE_COUNT_PRECISE))
		WRITE_ONCE(cpu->armed, cpu->armed | (event->bits & -event->bits));
}

static bool is_far_from_overflow(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
				 u64 value)
{
	return (-value & counter->event->width) / STALE_PERIODS > pmuscope_period_now(cpu, counter);
}

void pmuscope_counter_remove(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	const struct pmuscope_event *event = counter->event;
	bool interrupts = cpu->armed & event->bits;
	u64 value;

	/* Excuse its NMI before disowning it, because that can land in between. */
	if (interrupts && pmuscope_counter_past_zero(event, read_register(event)))
		pmuscope_nmi_expect(1);
	WRITE_ONCE(cpu->armed, cpu->armed & ~event->bits);
	barrier();
	if (event->period && event->count_msr) {
		value = read_register(event);
		if (interrupts && pmuscope_counter_past_zero(event, value))
			pmuscope_ring_tally(cpu->ring, skidded, 1);
		if (pmuscope_counter_past_zero(event, value) ||
		    is_far_from_overflow(cpu, counter, value))
			restart_period(cpu, counter);
		else
			counter->left = -value & event->width;
	}
	pmuscope_pmu->deselect(cpu, counter);
	cpu->slots[event->slot] = NULL;
}

u32 pmuscope_counter_stale(struct pmuscope_cpu *cpu)
{
	u32 stale = 0;

	if (cpu->state & PMUSCOPE_STATE_STORM)
		return 0;
	for_each_bit(bit, cpu->armed | cpu->precise) {
		struct pmuscope_counter *counter = cpu->slots[pmuscope_pmu_slot(bit)];
		u64 value = read_register(counter->event);

		if (pmuscope_counter_past_zero(counter->event, value)) {
			/* An overflow while the interrupt is masked raises none, then or later. */
			if (READ_ONCE(counter->overdue) && cpu->armed & BIT_ULL(bit))
				stale |= BIT(counter->event->slot);
			WRITE_ONCE(counter->overdue, true);
		} else if (is_far_from_overflow(cpu, counter, value)) {
			stale |= BIT(counter->event->slot);
		} else {
			WRITE_ONCE(counter->overdue, false);
		}
	}
	return stale;
}

/* On AMD's older cores, whose kernels guard each return, a call is a tenth of our handler. */
static __always_inline bool overflow(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
				     struct pt_regs *regs)
{
	const struct pmuscope_event *event = counter->event;
	u64 past = read_register(event);
	u32 left;

	/* Even a status bit is no proof: it may be stuck or left over. */
	if (!pmuscope_counter_past_zero(event, past))
		return false;
	pmuscope_sample_interrupted(cpu, counter, regs);
	if (event->frequency)
		pmuscope_period_check_burst(cpu, counter);
	/* Events during the skid belong to the next sample, so that weights add up to the count. */
	left = pmuscope_period_now(cpu, counter);
	if (likely(past < left / 2 && event->period_mask == U32_MAX))
		left -= past;
	write_register(event, left);
	counter->weight = past + left;
	counter->offset += past + left;
	counter->overdue = false;
	return true;
}

bool pmuscope_counter_overflow(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter,
			       struct pt_regs *regs)
{
	return overflow(cpu, counter, regs);
}

void pmuscope_counter_gate(struct pmuscope_cpu *cpu, bool open)
{
	for_each_bit(slot, cpu->enabled & GENERAL_SLOTS) {
		const struct pmuscope_counter *counter = cpu->slots[slot];

		if (counter)
			msr_write(counter->event->select_msr,
				  counter->event->selector & ~(open ? 0 : SELECT_ENABLE));
	}
}

/* The counters keep running: stopping each would cost more than counting the handler does. */
int pmuscope_counter_poll(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	int serviced = 0;

	for_each_bit(bit, cpu->armed)
		serviced += overflow(cpu, cpu->slots[pmuscope_pmu_slot(bit)], regs);
	if (serviced)
		pmuscope_nmi_unmask();
	return serviced;
}
