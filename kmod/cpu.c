// SPDX-License-Identifier: GPL-2.0-only
/* Runs a capture on one CPU: start and stop, task switches, and the tick that publishes counts. */
#include "cpu.h"

#include <asm/apic.h>
#include <asm/tsc.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "counter.h"
#include "intel_pebs.h"
#include "lbr.h"
#include "msr.h"
#include "nmi.h"
#include "period.h"
#include "sample.h"
#include "uncore.h"

DEFINE_PER_CPU(struct pmuscope_cpu *, pmuscope_cpu_current);

static bool follows_tasks(const struct pmuscope_cpu *cpu)
{
	return pmuscope_config_follows_tasks(cpu->config);
}

/* A followed task never halts the CPU, so the cheaper TSC serves there. */
static bool uses_mperf(const struct pmuscope_cpu *cpu)
{
	return !follows_tasks(cpu) && cpu->caps.features & PMUSCOPE_FEATURE_APERF;
}

static void accrue_active_time(struct pmuscope_cpu *cpu, bool was_active)
{
	u64 now = uses_mperf(cpu) ? msr_read(MSR_IA32_MPERF) : rdtsc();

	/* Others may reset MPERF. */
	if (was_active && now > cpu->active_since)
		cpu->active += now - cpu->active_since;
	cpu->active_since = now;
}

static u64 take_aperf(struct pmuscope_cpu *cpu)
{
	u64 before = cpu->aperf_since;

	if (uses_mperf(cpu))
		cpu->aperf_since = msr_read(MSR_IA32_APERF);
	return cpu->aperf_since > before ? cpu->aperf_since - before : 0;
}

bool pmuscope_cpu_pause(struct pmuscope_cpu *cpu)
{
	if (!cpu->running)
		return false;
	WRITE_ONCE(cpu->running, false);
	barrier();
	pmuscope_pmu->pause(cpu);
	return true;
}

void pmuscope_cpu_resume(struct pmuscope_cpu *cpu, bool running)
{
	if (!running)
		return;
	barrier();
	WRITE_ONCE(cpu->running, true);
	pmuscope_pmu->run(cpu);
}

void pmuscope_cpu_borrow(struct pmuscope_cpu *cpu, u32 msr)
{
	u32 i = 0;

	while (i < cpu->borrowed_count && cpu->borrowed[i].msr != msr)
		i++;
	if (!msr || i < cpu->borrowed_count || WARN_ON_ONCE(i == MAX_BORROWED))
		return;
	cpu->borrowed[i].msr = msr;
	if (msr_try_read(msr, &cpu->borrowed[i].value))
		cpu->borrowed_count++;
}

static void publish(struct pmuscope_cpu *cpu, bool was_active)
{
	struct pmuscope_page *page = cpu->ring->page;
	struct pmuscope_set_counts *counts = &page->counts.set[cpu->set];

	WRITE_ONCE(page->sequence, ++cpu->sequence);
	smp_wmb(); /* pairs with the reader's fence before its second look at the sequence */
	accrue_active_time(cpu, was_active);
	page->counts.time_ns = ktime_get_mono_fast_ns();
	page->counts.aperf += take_aperf(cpu);
	counts->active += cpu->active;
	for_each_bit(slot, cpu->plan->slots) {
		struct pmuscope_counter *counter = cpu->slots[slot];
		u64 events;

		if (!counter)
			continue;
		events = pmuscope_counter_take(cpu, counter);
		counts->count[slot] += events;
		if (counter->event->frequency)
			pmuscope_period_steer(counter, events, cpu->active);
	}
	cpu->active = 0;
	if (pmuscope_pmu->collect)
		pmuscope_pmu->collect(cpu, counts);
	pmuscope_uncore_collect(cpu, page->counts.uncore, page->counts.time_ns);
	page->counts.state = cpu->state;
	smp_store_release(&page->sequence, ++cpu->sequence);
}

/* Counters that stay are left on the hardware, unless they are `stale`. */
static void change_set(struct pmuscope_cpu *cpu, u32 set, u32 stale)
{
	for_each_bit(slot, cpu->plan->slots) {
		struct pmuscope_counter *counter = cpu->slots[slot];

		if (counter && (stale & BIT(slot) || !(counter->event->sets & BIT_ULL(set))))
			pmuscope_counter_remove(cpu, counter);
	}
	cpu->enabled = 0;
	for (u32 i = 0; i < cpu->plan->event_count; i++) {
		const struct pmuscope_event *event = &cpu->plan->events[i];

		if (!(event->sets & BIT_ULL(set)))
			continue;
		cpu->enabled |= event->bits;
		if (!cpu->slots[event->slot])
			pmuscope_counter_place(cpu, &cpu->counters[i]);
	}
	cpu->set = set;
}

static ktime_t next_tick(const struct pmuscope_cpu *cpu)
{
	u64 now = ktime_get_mono_fast_ns(), length = cpu->config->tick_ns;

	return cpu->epoch_ns + ((now - min(now, cpu->epoch_ns)) / length + 1) * length;
}

static bool may_sleep(const struct pmuscope_cpu *cpu)
{
	if (pmuscope_uncore_on_duty(cpu))
		return false;
	return follows_tasks(cpu) ? !cpu->running : uses_mperf(cpu) && is_idle_task(cpu->task);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct pmuscope_cpu *cpu = container_of(timer, struct pmuscope_cpu, timer);
	const struct pmuscope_plan *plan = cpu->plan;
	u64 entry = rdtsc();
	u32 stale = pmuscope_counter_stale(cpu);
	/* PEBS, IBS and PERF_METRICS can only be read at rest; plain counters need not stop. */
	bool rest =
		stale || plan->set_count > 1 || plan->precise || plan->slots >> PMUSCOPE_SLOT_IBS;
	bool running = cpu->running;
	/* A set keeps its turn until it has seen a followed task. */
	bool used = running || cpu->active;

	if (may_sleep(cpu))
		pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_ASLEEP);
	if (rest)
		pmuscope_cpu_pause(cpu);
	publish(cpu, running);
	if (rest) {
		change_set(cpu, (cpu->set + used) % plan->set_count, stale);
		pmuscope_cpu_resume(cpu, running);
	}
	if (stale)
		pmuscope_nmi_unmask();
	pmuscope_ring_tally(cpu->ring, cost, rdtsc() - entry);
	if (cpu->state & PMUSCOPE_STATE_ASLEEP)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, next_tick(cpu));
	return HRTIMER_RESTART;
}

void pmuscope_cpu_wake(struct pmuscope_cpu *cpu)
{
	if (!(cpu->state & PMUSCOPE_STATE_ASLEEP))
		return;
	asm volatile("andl %1, %0" : "+m"(cpu->state) : "i"(~PMUSCOPE_STATE_ASLEEP));
	/* A hard timer wakes no thread, so the scheduler's lock may be held. */
	hrtimer_start(&cpu->timer, next_tick(cpu), HRTIMER_MODE_ABS_PINNED_HARD);
}

void pmuscope_cpu_switch(struct pmuscope_cpu *cpu, struct task_struct *next, bool followed)
{
	struct task_struct *previous = cpu->running ? cpu->task : NULL;

	if (followed != cpu->running)
		accrue_active_time(cpu, cpu->running);
	if (!followed)
		pmuscope_cpu_pause(cpu);
	if (cpu->plan->precise)
		pmuscope_pebs_switch(cpu);
	if (cpu->plan->lbr)
		pmuscope_lbr_switch(cpu, previous, followed ? next : NULL);
	WRITE_ONCE(cpu->task, next);
	if (followed && !is_idle_task(next))
		pmuscope_cpu_wake(cpu);
	pmuscope_cpu_resume(cpu, followed && !cpu->running);
}

void pmuscope_cpu_start(struct pmuscope_cpu *cpu, bool followed)
{
	const struct pmuscope_plan *plan;

	cpu->caps = *this_cpu_ptr(&pmuscope_pmu_caps);
	plan = pmuscope_config_plan(cpu->config, cpu->caps.kind);
	/* A CPU that came online during the capture may be of a kind that nobody planned for. */
	if (cpu->plan || !plan || pmuscope_pmu_verify(plan, NULL))
		return;
	cpu->plan = plan;
	cpu->task = current;
	cpu->state = (cpu->state & ~PMUSCOPE_STATE_STOPPED) | PMUSCOPE_STATE_ASLEEP;
	cpu->lvtpc = apic->read(APIC_LVTPC);
	pmuscope_pmu->enter(cpu);
	for (u32 i = 0; i < plan->event_count; i++)
		pmuscope_counter_init(cpu, &cpu->counters[i], &plan->events[i]);
	if (plan->lbr)
		pmuscope_lbr_enter(cpu);
	this_cpu_write(pmuscope_cpu_current, cpu);
	pmuscope_nmi_unmask();
	change_set(cpu, 0, 0);
	take_aperf(cpu);
	pmuscope_cpu_wake(cpu);
	publish(cpu, false);
	pmuscope_cpu_switch(cpu, current, followed);
}

void pmuscope_cpu_stop(struct pmuscope_cpu *cpu)
{
	if (!cpu->plan)
		return;
	/* The timer is this CPU's and interrupts are off, so it cannot be running. */
	hrtimer_try_to_cancel(&cpu->timer);
	pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_STOPPED);
	publish(cpu, pmuscope_cpu_pause(cpu));
	change_set(cpu, PMUSCOPE_MAX_SETS, 0);
	pmuscope_sample_report_losses(cpu);
	pmuscope_uncore_leave(cpu);
	this_cpu_write(pmuscope_cpu_current, NULL);
	barrier();
	if (cpu->plan->lbr)
		pmuscope_lbr_leave(cpu);
	pmuscope_pmu->leave(cpu);
	while (cpu->borrowed_count) {
		cpu->borrowed_count--;
		msr_write(cpu->borrowed[cpu->borrowed_count].msr,
			  cpu->borrowed[cpu->borrowed_count].value);
	}
	apic->write(APIC_LVTPC, cpu->lvtpc);
	cpu->plan = NULL;
}

struct pmuscope_cpu *pmuscope_cpu_create(int number, const struct pmuscope_config *config)
{
	struct pmuscope_cpu *cpu;
	u32 events = 0;

	for (u32 i = 0; i < config->plan_count; i++)
		events = max(events, config->plans[i].event_count);
	/* Whole cache lines, so that no two CPUs' NMIs share one. */
	cpu = kzalloc_node(roundup_pow_of_two(struct_size(cpu, counters, events)),
			   GFP_KERNEL_ACCOUNT, cpu_to_node(number));
	if (!cpu)
		return NULL;
	cpu->number = number;
	cpu->config = config;
	hrtimer_setup(&cpu->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	if ((config->precise && pmuscope_pebs_create(cpu)) || pmuscope_uncore_create(cpu)) {
		pmuscope_cpu_destroy(cpu);
		return NULL;
	}
	return cpu;
}

void pmuscope_cpu_destroy(struct pmuscope_cpu *cpu)
{
	if (!cpu)
		return;
	pmuscope_uncore_destroy(cpu);
	pmuscope_pebs_destroy(cpu);
	kfree(cpu);
}
