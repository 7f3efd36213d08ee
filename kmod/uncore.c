// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing reserves these counters. A capture is refused if any is enabled, and each reading checks
 * that the selectors are still ours; if not, the unit is left to whoever took it.
 */
#include "uncore.h"

#include <linux/slab.h>

#include "energy.h"
#include "msr.h"
#include "uncore_unit.h"

/* An access takes up to a microsecond; this spaces readings to 1% of the CPU on duty. */
#define NS_PER_ACCESS 100000

enum scope {
	PACKAGE,
	CACHE,
	SCOPES
};

struct turn {
	u8 events[PMUSCOPE_MAX_UNCORE]; /* the unit's, as indexes into the config */
	u32 event_count;
	u32 first; /* of those on the counters now */
	bool ours;
	u64 since_ns;
	u64 global_found;
	DECLARE_BITMAP(found_frozen, MAX_BOXES);
};

struct pmuscope_uncore_duty {
	u32 scopes;
	struct turn turns[PMUSCOPE_UNITS];
	u64 last[PMUSCOPE_MAX_UNCORE];
};

static struct pmuscope_unit_layout units[PMUSCOPE_UNITS];

int pmuscope_uncore_init(void)
{
	if (!pmuscope_pmu)
		return 0;
	pmuscope_energy_init();
	/* A guest's CPUs wander over the host's packages. */
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return 0;
	if (pmuscope_pmu == &pmuscope_intel)
		pmuscope_uncore_find_intel(units);
	else
		pmuscope_uncore_find_amd(units);
	for (int i = 0; i < PMUSCOPE_UNITS; i++) {
		if (!units[i].counters || units[i].boxes > MAX_BOXES ||
		    !msr_exists(units[i].select))
			units[i].boxes = 0;
	}
	return 0;
}

void pmuscope_uncore_describe(u8 counters[PMUSCOPE_UNITS])
{
	for (int i = 0; i < PMUSCOPE_UNITS; i++)
		counters[i] = units[i].boxes ? units[i].counters : 0;
	counters[PMUSCOPE_UNIT_ENERGY] = pmuscope_energy_domains();
}

int pmuscope_uncore_check(const struct pmuscope_uncore_event *event, struct netlink_ext_ack *ack)
{
	const struct pmuscope_unit_layout *unit = &units[event->unit];

	if (event->unit == PMUSCOPE_UNIT_ENERGY) {
		if (event->config < PMUSCOPE_ENERGIES &&
		    pmuscope_energy_domains() & BIT(event->config))
			return 0;
		return pmuscope_refuse(ack, EOPNOTSUPP, "this CPU has no energy counter %llu",
				       event->config);
	}
	if (!unit->boxes)
		return pmuscope_refuse(ack, EOPNOTSUPP, "this CPU has no uncore unit %u",
				       event->unit);
	if (event->config & ~unit->config_bits)
		return pmuscope_refuse(ack, EINVAL,
				       "uncore unit %u does not take selector bits %#llx",
				       event->unit, event->config & ~unit->config_bits);
	return 0;
}

static u32 address(const struct pmuscope_unit_layout *unit, u32 base, u32 box, u32 counter)
{
	return base + (unit->box_offset ? unit->box_offset(box) : box * unit->box_step) +
	       counter * unit->counter_step;
}

static bool is_in_use(const struct pmuscope_unit_layout *unit)
{
	for (u32 box = 0; box < unit->boxes; box++) {
		for (u32 i = 0; i < unit->counters; i++) {
			if (msr_read(address(unit, unit->select, box, i)) &
			    (unit->enable ?: U64_MAX))
				return true;
		}
	}
	return false;
}

static u32 domain_of(int cpu, enum scope scope)
{
	const struct pmuscope_caps *caps = per_cpu_ptr(&pmuscope_pmu_caps, cpu);

	return scope == CACHE ? caps->cache_domain : caps->package;
}

static enum scope scope_of(u32 unit)
{
	return units[unit].per_cache ? CACHE : PACKAGE;
}

static bool leads_domain(const struct pmuscope_config *config, enum scope scope)
{
	int cpu, self = smp_processor_id();

	for_each_cpu_and(cpu, config->cpus, cpu_online_mask)
	{
		if (domain_of(cpu, scope) == domain_of(self, scope))
			break;
	}
	return cpu == self;
}

int pmuscope_uncore_verify(const struct pmuscope_config *config, struct netlink_ext_ack *ack)
{
	u32 wanted = 0;

	for (u32 i = 0; i < config->uncore_count; i++)
		wanted |= BIT(config->uncore[i].unit);
	for_each_bit(unit, wanted) {
		if (leads_domain(config, scope_of(unit)) && is_in_use(&units[unit]))
			return pmuscope_refuse(
				ack, EBUSY,
				"perf or another monitor is using the uncore counters; stop it first");
	}
	return 0;
}

int pmuscope_uncore_create(struct pmuscope_cpu *cpu)
{
	if (!cpu->config->uncore_count)
		return 0;
	cpu->uncore =
		kzalloc_node(sizeof(*cpu->uncore), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu->number));
	if (!cpu->uncore)
		return -ENOMEM;
	for (u32 i = 0; i < cpu->config->uncore_count; i++) {
		struct turn *turn = &cpu->uncore->turns[cpu->config->uncore[i].unit];

		turn->events[turn->event_count++] = i;
	}
	return 0;
}

void pmuscope_uncore_destroy(struct pmuscope_cpu *cpu)
{
	kfree(cpu->uncore);
}

bool pmuscope_uncore_on_duty(const struct pmuscope_cpu *cpu)
{
	return cpu->uncore && cpu->uncore->scopes;
}

static u32 events_in_turn(u32 unit, const struct turn *turn)
{
	u32 left = turn->event_count - turn->first;

	return unit == PMUSCOPE_UNIT_ENERGY ? left : min(left, units[unit].counters);
}

static u64 selector_of(const struct pmuscope_cpu *cpu, u32 event)
{
	const struct pmuscope_uncore_event *asked = &cpu->config->uncore[event];

	return asked->config | units[asked->unit].enable | units[asked->unit].forced;
}

static void program(struct pmuscope_cpu *cpu, u32 number, bool on)
{
	const struct pmuscope_unit_layout *unit = &units[number];
	struct turn *turn = &cpu->uncore->turns[number];

	for (u32 i = 0; i < events_in_turn(number, turn); i++) {
		u32 event = turn->events[turn->first + i];

		for (u32 box = 0; box < unit->boxes; box++) {
			if (on)
				msr_write(address(unit, unit->count, box, i), 0);
			msr_write(address(unit, unit->select, box, i),
				  on ? selector_of(cpu, event) : 0);
		}
		cpu->uncore->last[event] =
			number == PMUSCOPE_UNIT_ENERGY
				? pmuscope_energy_begin(cpu->config->uncore[event].config)
				: 0;
	}
}

static void take_unit(struct pmuscope_cpu *cpu, u32 number)
{
	const struct pmuscope_unit_layout *unit = &units[number];
	struct turn *turn = &cpu->uncore->turns[number];

	turn->ours = !is_in_use(unit);
	if (!turn->ours)
		return pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_DISTURBED);
	if (unit->global) {
		turn->global_found = msr_read(unit->global);
		msr_write(unit->global, turn->global_found | unit->global_bits);
	}
	for (u32 box = 0; unit->box_control && box < unit->boxes; box++) {
		u32 control = address(unit, unit->box_control, box, 0);

		__assign_bit(box, turn->found_frozen, msr_read(control) & unit->box_freeze);
		msr_change(control, unit->box_freeze, 0);
	}
	program(cpu, number, true);
	turn->since_ns = ktime_get_mono_fast_ns();
}

/* Clears those of our selectors that are still as we wrote them. */
static void release_unit(struct pmuscope_cpu *cpu, u32 number, bool shared)
{
	const struct pmuscope_unit_layout *unit = &units[number];
	struct turn *turn = &cpu->uncore->turns[number];

	turn->ours = false;
	for (u32 box = 0; box < unit->boxes; box++) {
		for (u32 i = 0; i < events_in_turn(number, turn); i++) {
			u32 select = address(unit, unit->select, box, i);

			if (msr_read(select) == selector_of(cpu, turn->events[turn->first + i]))
				msr_write(select, 0);
		}
		if (!shared && test_bit(box, turn->found_frozen))
			msr_change(address(unit, unit->box_control, box, 0), 0, unit->box_freeze);
	}
	if (!shared && unit->global)
		msr_write(unit->global, turn->global_found);
}

static bool is_untouched(struct pmuscope_cpu *cpu, u32 number)
{
	const struct pmuscope_unit_layout *unit = &units[number];
	struct turn *turn = &cpu->uncore->turns[number];

	for (u32 box = 0; box < unit->boxes; box++) {
		for (u32 i = 0; i < events_in_turn(number, turn); i++) {
			if (msr_read(address(unit, unit->select, box, i)) !=
			    selector_of(cpu, turn->events[turn->first + i]))
				return false;
		}
	}
	return !unit->global || (msr_read(unit->global) & unit->global_bits) == unit->global_bits;
}

static u64 take_count(const struct pmuscope_unit_layout *unit, u32 counter, u64 *last)
{
	u64 sum = 0, fresh;

	for (u32 box = 0; box < unit->boxes; box++)
		sum += msr_read(address(unit, unit->count, box, counter));
	fresh = (sum - *last) & (BIT_ULL(unit->width) - 1);
	*last = sum;
	if (unit->saturates && sum >> (unit->width - 1)) {
		for (u32 box = 0; box < unit->boxes; box++)
			msr_write(address(unit, unit->count, box, counter), 0);
		*last = 0;
	}
	return fresh;
}

static void collect_unit(struct pmuscope_cpu *cpu, u32 number, struct pmuscope_uncore_count *counts,
			 u64 now_ns)
{
	const struct pmuscope_unit_layout *unit = &units[number];
	struct turn *turn = &cpu->uncore->turns[number];
	u64 elapsed = now_ns - min(now_ns, turn->since_ns);
	u32 running = events_in_turn(number, turn);

	if (elapsed < 2ULL * running * unit->boxes * NS_PER_ACCESS &&
	    !(cpu->state & PMUSCOPE_STATE_STOPPED))
		return;
	if (!is_untouched(cpu, number)) {
		release_unit(cpu, number, true);
		return pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_DISTURBED);
	}
	for (u32 i = 0; i < running; i++) {
		u32 event = turn->events[turn->first + i];
		u64 *last = &cpu->uncore->last[event];

		counts[event].count +=
			number == PMUSCOPE_UNIT_ENERGY
				? pmuscope_energy_take(cpu->config->uncore[event].config, last)
				: take_count(unit, i, last);
		counts[event].running_ns += elapsed;
	}
	turn->since_ns = now_ns;
	if (running < turn->event_count) {
		program(cpu, number, false);
		turn->first = (turn->first + running) % turn->event_count;
		program(cpu, number, true);
	}
}

void pmuscope_uncore_collect(struct pmuscope_cpu *cpu, struct pmuscope_uncore_count *counts,
			     u64 now_ns)
{
	for (u32 unit = 0; pmuscope_uncore_on_duty(cpu) && unit < PMUSCOPE_UNITS; unit++) {
		if (cpu->uncore->turns[unit].ours)
			collect_unit(cpu, unit, counts, now_ns);
	}
}

/* Backwards, because units that share a global register each noted it as they found it. */
void pmuscope_uncore_leave(struct pmuscope_cpu *cpu)
{
	if (!pmuscope_uncore_on_duty(cpu))
		return;
	for (int unit = PMUSCOPE_UNITS - 1; unit >= 0; unit--) {
		if (cpu->uncore->turns[unit].ours)
			release_unit(cpu, unit, cpu->state & PMUSCOPE_STATE_DISTURBED);
	}
	cpu->uncore->scopes = 0;
}

static void take_duty(void *scope)
{
	struct pmuscope_cpu *cpu = this_cpu_read(pmuscope_cpu_current);

	for (u32 unit = 0; unit < PMUSCOPE_UNITS; unit++) {
		if (scope_of(unit) == *(enum scope *)scope && cpu->uncore->turns[unit].event_count)
			take_unit(cpu, unit);
	}
	cpu->uncore->scopes |= BIT(*(enum scope *)scope);
	pmuscope_cpu_wake(cpu);
}

static bool domain_is_served(const struct pmuscope_config *config, struct pmuscope_cpu **cpus,
			     int member, enum scope scope)
{
	int cpu;

	for_each_cpu(cpu, config->cpus) {
		if (cpus[cpu]->uncore->scopes & BIT(scope) &&
		    domain_of(cpu, scope) == domain_of(member, scope))
			return true;
	}
	return false;
}

void pmuscope_uncore_assign(const struct pmuscope_config *config, struct pmuscope_cpu **cpus)
{
	u32 wanted = 0;
	int cpu;

	for (u32 i = 0; i < config->uncore_count; i++)
		wanted |= BIT(scope_of(config->uncore[i].unit));
	for_each_cpu(cpu, config->cpus) {
		for (enum scope scope = PACKAGE; scope < SCOPES; scope++) {
			if (wanted & BIT(scope) && cpus[cpu]->plan &&
			    !domain_is_served(config, cpus, cpu, scope))
				smp_call_function_single(cpu, take_duty, &scope, true);
		}
	}
}
