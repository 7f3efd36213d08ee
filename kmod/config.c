// SPDX-License-Identifier: GPL-2.0-only
/* Turns PMUSCOPE_CMD_OPEN's attributes into a config. Nothing after this distrusts one. */
#include "config.h"

#include <linux/cgroup.h>
#include <linux/cpu.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "pmu.h"
#include "uncore.h"

#define DEFAULT_TICK_US 10000
#define DEFAULT_BUDGET 250
#define PRIVILEGES (PMUSCOPE_COUNT_USER | PMUSCOPE_COUNT_KERNEL)
#define BRANCH_PRIVILEGES (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL)
#define BRANCH_KINDS                                                                            \
	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |  \
	 PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_CALL_STACK)

/* A policy's own ranges stop at 16 bits, and their wider form changed type between releases. */
#define U32                     \
	{                       \
		.type = NLA_U32 \
	}
#define U64                     \
	{                       \
		.type = NLA_U64 \
	}
#define BYTES(most)                               \
	{                                         \
		.type = NLA_BINARY, .len = (most) \
	}

static const struct nla_policy counter_policy[PMUSCOPE_COUNTER_END] = {
	[PMUSCOPE_COUNTER_SLOT] = NLA_POLICY_MAX(NLA_U32, PMUSCOPE_SLOTS - 1),
	[PMUSCOPE_COUNTER_SETS] = NLA_POLICY_MIN(NLA_U32, 1),
	[PMUSCOPE_COUNTER_FLAGS] =
		NLA_POLICY_MASK(NLA_U32, PRIVILEGES | PMUSCOPE_COUNT_PRECISE |
						 PMUSCOPE_COUNT_PAIRED | PMUSCOPE_COUNT_BARE),
	[PMUSCOPE_COUNTER_CONFIG] = U64,
	[PMUSCOPE_COUNTER_EXTRA] = U64,
	[PMUSCOPE_COUNTER_PERIOD] = U32,
	[PMUSCOPE_COUNTER_FREQUENCY] = U32,
	[PMUSCOPE_COUNTER_ID] = U64,
	[PMUSCOPE_COUNTER_SOURCES] = BYTES(PMUSCOPE_MAX_DATA_SOURCES * sizeof(u64)),
};

static const struct nla_policy plan_policy[PMUSCOPE_PLAN_END] = {
	[PMUSCOPE_PLAN_KIND] = U32,
	[PMUSCOPE_PLAN_COUNTER] = NLA_POLICY_NESTED(counter_policy),
};

static const struct nla_policy uncore_policy[PMUSCOPE_UNCORE_END] = {
	[PMUSCOPE_UNCORE_UNIT] = NLA_POLICY_MAX(NLA_U32, PMUSCOPE_UNITS - 1),
	[PMUSCOPE_UNCORE_CONFIG] = U64,
};

const struct nla_policy pmuscope_config_policy[PMUSCOPE_OPEN_END] = {
	[PMUSCOPE_OPEN_DEVICE] = U32,
	[PMUSCOPE_OPEN_PLAN] = NLA_POLICY_NESTED(plan_policy),
	[PMUSCOPE_OPEN_CPUS] = BYTES(PMUSCOPE_MAX_CPUS / 8),
	[PMUSCOPE_OPEN_PIDS] = BYTES(PMUSCOPE_MAX_PIDS * sizeof(u32)),
	[PMUSCOPE_OPEN_ON_EXEC] = { .type = NLA_FLAG },
	[PMUSCOPE_OPEN_TICK_US] = U32,
	[PMUSCOPE_OPEN_RING] = U32,
	[PMUSCOPE_OPEN_FIELDS] = NLA_POLICY_MASK(
		NLA_U32, PMUSCOPE_FIELD_CALLCHAIN | PMUSCOPE_FIELD_MEMORY | PMUSCOPE_FIELD_OUTCOME),
	[PMUSCOPE_OPEN_BRANCHES] = NLA_POLICY_MASK(NLA_U32, BRANCH_PRIVILEGES | BRANCH_KINDS),
	[PMUSCOPE_OPEN_BUDGET] = NLA_POLICY_RANGE(NLA_U32, 1, PMUSCOPE_MAX_BUDGET),
	[PMUSCOPE_OPEN_UNCORE] = NLA_POLICY_NESTED(uncore_policy),
	[PMUSCOPE_OPEN_CGROUP] = U32,
};

static u64 number(const struct nlattr *attribute, u64 otherwise)
{
	if (!attribute)
		return otherwise;
	return nla_len(attribute) == sizeof(u64) ? nla_get_u64(attribute) : nla_get_u32(attribute);
}

static int check_range(const char *what, u64 value, u64 least, u64 most,
		       struct netlink_ext_ack *ack)
{
	if (value >= least && value <= most)
		return 0;
	return pmuscope_refuse(ack, ERANGE, "%s must be from %llu to %llu, not %llu", what, least,
			       most, value);
}

static int check_kernel_addresses(struct netlink_ext_ack *ack)
{
	if (!security_locked_down(LOCKDOWN_PERF))
		return 0;
	return pmuscope_refuse(
		ack, EPERM,
		"kernel lockdown hides kernel addresses; sample user mode only, as in cycles:u");
}

static int check_sampler(const struct pmuscope_config *config, const struct pmuscope_event *event,
			 struct netlink_ext_ack *ack)
{
	int error;

	if (!event->period && (event->frequency || event->flags & PMUSCOPE_COUNT_PRECISE ||
			       event->slot == PMUSCOPE_SLOT_IBS))
		return pmuscope_refuse(ack, EINVAL, "slot %u needs a period", event->slot);
	if (!event->period)
		return 0;
	if (!config->ring_size)
		return pmuscope_refuse(ack, EINVAL, "sampling needs a ring");
	error = check_range("the frequency", event->frequency, 0, PMUSCOPE_MAX_FREQUENCY, ack);
	error = error
			?: check_range("the period", event->period, event->min_period,
				       event->max_period, ack);
	return error ?: event->flags & PMUSCOPE_COUNT_KERNEL ? check_kernel_addresses(ack) : 0;
}

static int parse_event(const struct pmuscope_caps *caps, struct pmuscope_event *event,
		       const struct nlattr *nest, struct netlink_ext_ack *ack)
{
	struct nlattr *attributes[PMUSCOPE_COUNTER_END], *sources;
	int error = nla_parse_nested(attributes, PMUSCOPE_COUNTER_END - 1, nest, NULL, ack);

	if (error)
		return error;
	event->slot = number(attributes[PMUSCOPE_COUNTER_SLOT], 0);
	event->sets = number(attributes[PMUSCOPE_COUNTER_SETS], 1);
	event->flags = number(attributes[PMUSCOPE_COUNTER_FLAGS], 0);
	event->config = number(attributes[PMUSCOPE_COUNTER_CONFIG], 0);
	event->extra = number(attributes[PMUSCOPE_COUNTER_EXTRA], 0);
	event->period = number(attributes[PMUSCOPE_COUNTER_PERIOD], 0);
	event->frequency = number(attributes[PMUSCOPE_COUNTER_FREQUENCY], 0);
	event->id = number(attributes[PMUSCOPE_COUNTER_ID], 0);
	event->min_period = PMUSCOPE_MIN_PERIOD;
	event->max_period = PMUSCOPE_MAX_PERIOD;
	event->period_mask = U32_MAX;
	sources = attributes[PMUSCOPE_COUNTER_SOURCES];
	if (sources && (nla_len(sources) < sizeof(u64) || !is_power_of_2(nla_len(sources))))
		return pmuscope_refuse(ack, EINVAL, "data sources must number a power of two");
	if (sources)
		event->source_mask =
			nla_memcpy(event->sources, sources, sizeof(event->sources)) / sizeof(u64) -
			1;
	if (!attributes[PMUSCOPE_COUNTER_SLOT] || !(event->flags & PRIVILEGES))
		return pmuscope_refuse(ack, EINVAL,
				       "a counter needs a slot, and user or kernel mode");
	if (!(caps->slots & BIT(event->slot)))
		return pmuscope_refuse(ack, EOPNOTSUPP, "this CPU has no slot %u", event->slot);
	if (event->flags & PMUSCOPE_COUNT_PRECISE && !(caps->precise & BIT(event->slot)))
		return pmuscope_refuse(ack, EOPNOTSUPP, "slot %u takes no precise samples",
				       event->slot);
	error = pmuscope_pmu->encode(caps, event, ack);
	if (!error && event->extra && !event->extra_msr)
		return pmuscope_refuse(ack, EINVAL, "event %#llx takes no extra value",
				       event->config);
	return error;
}

static u32 slots_of(const struct pmuscope_event *event)
{
	return (event->flags & PMUSCOPE_COUNT_PAIRED ? 3U : 1U) << event->slot;
}

static int check_pair(const struct pmuscope_caps *caps, const struct pmuscope_event *one,
		      const struct pmuscope_event *other, struct netlink_ext_ack *ack)
{
	if (!(one->sets & other->sets))
		return 0;
	if (slots_of(one) & slots_of(other))
		return pmuscope_refuse(ack, EINVAL, "two counters of one set share slot %u",
				       one->slot);
	if (one->extra_msr && one->extra_msr == other->extra_msr && one->extra != other->extra)
		return pmuscope_refuse(
			ack, EINVAL, "events %#llx and %#llx need different values in one register",
			one->config, other->config);
	/* Before Skylake a record does not say reliably which counter it is for. */
	if (one->flags & other->flags & PMUSCOPE_COUNT_PRECISE && caps->pebs_format == 2)
		return pmuscope_refuse(ack, EOPNOTSUPP,
				       "this CPU samples one precise event at a time");
	return 0;
}

/* PERF_METRICS holds fractions of fixed counter 3, and the two are reset together. */
static int check_metric(const struct pmuscope_plan *plan, const struct pmuscope_event *metric,
			struct netlink_ext_ack *ack)
{
	u32 uncovered = metric->slot >= PMUSCOPE_SLOT_METRIC ? metric->sets : 0;

	for (u32 i = 0; uncovered && i < plan->event_count; i++) {
		const struct pmuscope_event *event = &plan->events[i];

		if (event->slot == PMUSCOPE_SLOT_FIXED + 3 && !event->period &&
		    event->flags == metric->flags)
			uncovered &= ~event->sets;
	}
	if (uncovered)
		return pmuscope_refuse(
			ack, EINVAL,
			"slot %u needs fixed counter 3 to count beside it, in the same modes",
			metric->slot);
	return 0;
}

static int check_branches(u32 branches, const struct pmuscope_caps *caps,
			  const struct pmuscope_event *event, struct netlink_ext_ack *ack)
{
	if (!branches || !pmuscope_event_takes_branches(event))
		return 0;
	if (event->slot == PMUSCOPE_SLOT_IBS && (branches & BRANCH_KINDS) != PERF_SAMPLE_BRANCH_ANY)
		return pmuscope_refuse(ack, EOPNOTSUPP,
				       "IBS cannot tell kinds of branch apart; ask for any");
	if (event->slot == PMUSCOPE_SLOT_IBS)
		return 0;
	if (!caps->lbr)
		return pmuscope_refuse(ack, EOPNOTSUPP, "this CPU keeps no branch records");
	if (branches & PERF_SAMPLE_BRANCH_KERNEL &&
	    !(caps->features & PMUSCOPE_FEATURE_BRANCH_KERNEL))
		return pmuscope_refuse(
			ack, EOPNOTSUPP,
			"this CPU cannot freeze its branch records, so it keeps only user-mode ones");
	if (branches & PERF_SAMPLE_BRANCH_CALL_STACK &&
	    !(caps->features & PMUSCOPE_FEATURE_CALL_STACK))
		return pmuscope_refuse(ack, EOPNOTSUPP,
				       "this CPU's branch records cannot keep a call stack");
	return 0;
}

static int check_plan(const struct pmuscope_config *config, const struct pmuscope_caps *caps,
		      struct pmuscope_plan *plan, struct netlink_ext_ack *ack)
{
	u32 sets = 0;
	int error = 0;

	for (u32 i = 0; !error && i < plan->event_count; i++) {
		const struct pmuscope_event *event = &plan->events[i];

		error = check_sampler(config, event, ack) ?: check_metric(plan, event, ack);
		error = error ?: check_branches(config->branches, caps, event, ack);
		for (u32 j = 0; !error && j < i; j++)
			error = check_pair(caps, event, &plan->events[j], ack);
		sets |= event->sets;
		plan->slots |= slots_of(event);
		plan->counts_kernel |= event->flags & PMUSCOPE_COUNT_KERNEL;
		plan->precise |= event->flags & PMUSCOPE_COUNT_PRECISE;
		plan->bare |= event->flags & PMUSCOPE_COUNT_BARE;
		if (config->branches && pmuscope_event_takes_branches(event)) {
			plan->lbr |= event->slot != PMUSCOPE_SLOT_IBS;
			plan->precise_lbr |= event->flags & PMUSCOPE_COUNT_PRECISE;
		}
	}
	if (!error && sets & (sets + 1))
		return pmuscope_refuse(ack, EINVAL, "set %lu has no counter", ffz(sets));
	plan->set_count = fls(sets) ?: 1;
	return error;
}

static int parse_plan(struct pmuscope_config *config, const struct nlattr *nest,
		      struct netlink_ext_ack *ack)
{
	u32 kind = number(nla_find_nested(nest, PMUSCOPE_PLAN_KIND), 0), count = 0;
	const struct pmuscope_caps *caps = pmuscope_pmu_caps_of(kind);
	struct pmuscope_plan *plan;
	const struct nlattr *attribute;
	int rest, error;

	if (!caps)
		return pmuscope_refuse(ack, EOPNOTSUPP, "no core of kind %#x is online", kind);
	if (pmuscope_config_plan(config, kind) || config->plan_count == PMUSCOPE_MAX_CORES)
		return pmuscope_refuse(ack, EINVAL, "each kind of core takes one plan");
	nla_for_each_nested(attribute, nest, rest)
		count += nla_type(attribute) == PMUSCOPE_PLAN_COUNTER;
	error = check_range("the number of counters", count, 0, PMUSCOPE_MAX_COUNTERS, ack);
	if (error)
		return error;
	plan = &config->plans[config->plan_count++];
	plan->kind = kind;
	plan->events = kvcalloc(count, sizeof(*plan->events), GFP_KERNEL_ACCOUNT);
	if (!plan->events)
		return -ENOMEM;
	nla_for_each_nested(attribute, nest, rest) {
		if (!error && nla_type(attribute) == PMUSCOPE_PLAN_COUNTER)
			error = parse_event(caps, &plan->events[plan->event_count++], attribute,
					    ack);
	}
	error = error ?: check_plan(config, caps, plan, ack);
	config->precise |= plan->precise;
	return error;
}

static int parse_uncore(struct pmuscope_config *config, const struct nlattr *nest,
			struct netlink_ext_ack *ack)
{
	const struct nlattr *unit = nla_find_nested(nest, PMUSCOPE_UNCORE_UNIT);
	const struct nlattr *selector = nla_find_nested(nest, PMUSCOPE_UNCORE_CONFIG);
	struct pmuscope_uncore_event *event;

	if (!unit || !selector)
		return pmuscope_refuse(ack, EINVAL, "an uncore event needs a unit and a config");
	if (config->uncore_count == PMUSCOPE_MAX_UNCORE)
		return pmuscope_refuse(ack, ERANGE, "at most %d uncore events fit",
				       PMUSCOPE_MAX_UNCORE);
	event = &config->uncore[config->uncore_count++];
	event->unit = nla_get_u32(unit);
	event->config = nla_get_u64(selector);
	return pmuscope_uncore_check(event, ack);
}

static int parse_cpus(struct pmuscope_config *config, const struct nlattr *mask,
		      struct netlink_ext_ack *ack)
{
	if (!zalloc_cpumask_var(&config->cpus, GFP_KERNEL))
		return -ENOMEM;
	if (!mask)
		cpumask_copy(config->cpus, cpu_present_mask);
	for (int cpu = 0; mask && cpu < 8 * nla_len(mask); cpu++) {
		if (!(((const u8 *)nla_data(mask))[cpu / 8] & BIT(cpu % 8)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_present(cpu))
			return pmuscope_refuse(ack, EINVAL, "this machine has no CPU %d", cpu);
		cpumask_set_cpu(cpu, config->cpus);
	}
	if (!cpumask_intersects(config->cpus, cpu_online_mask))
		return pmuscope_refuse(ack, EINVAL, "none of the CPUs asked for is online");
	return 0;
}

static int parse_pids(struct pmuscope_config *config, const struct nlattr *list,
		      struct netlink_ext_ack *ack)
{
	const u32 *numbers = nla_data(list);
	u32 count = nla_len(list) / sizeof(u32);

	if (!count || nla_len(list) % sizeof(u32))
		return pmuscope_refuse(ack, EINVAL, "process IDs come as one or more u32");
	config->pids = kcalloc(count, sizeof(*config->pids), GFP_KERNEL_ACCOUNT);
	if (!config->pids)
		return -ENOMEM;
	for (u32 i = 0; i < count; i++) {
		struct task_struct *task;

		rcu_read_lock();
		task = pid_task(find_vpid(numbers[i]), PIDTYPE_PID);
		if (task)
			config->pids[config->pid_count++] = get_pid(task_tgid(task));
		rcu_read_unlock();
		if (!task)
			return pmuscope_refuse(ack, ESRCH, "there is no process %u", numbers[i]);
	}
	return 0;
}

static int parse_cgroup(struct pmuscope_config *config, struct nlattr **attributes,
			struct netlink_ext_ack *ack)
{
	struct cgroup *cgroup;

	if (!attributes[PMUSCOPE_OPEN_CGROUP])
		return 0;
	if (attributes[PMUSCOPE_OPEN_PIDS])
		return pmuscope_refuse(ack, EINVAL, "follow either processes or a cgroup");
	cgroup = cgroup_get_from_fd(nla_get_u32(attributes[PMUSCOPE_OPEN_CGROUP]));
	if (IS_ERR(cgroup))
		return pmuscope_refuse(ack, EBADF, "that is no cgroup of version 2");
	config->cgroup = cgroup;
	return 0;
}

static int check_ring(const struct pmuscope_config *config, struct netlink_ext_ack *ack)
{
	u64 size = config->ring_size;

	if (!size)
		return 0;
	if (!is_power_of_2(size))
		return pmuscope_refuse(ack, EINVAL, "a ring's size must be a power of two");
	return check_range("a ring's size", size, PMUSCOPE_MIN_RING, PMUSCOPE_MAX_RING, ack)
		       ?: check_range("the size of all rings", size * cpumask_weight(config->cpus),
				      0, PMUSCOPE_MAX_RING_MEMORY, ack);
}

static int check_branch_filter(u32 branches, struct netlink_ext_ack *ack)
{
	if (branches && !(branches & BRANCH_PRIVILEGES && branches & BRANCH_KINDS))
		return pmuscope_refuse(ack, EINVAL, "branch records need a privilege and a kind");
	if (branches & PERF_SAMPLE_BRANCH_CALL_STACK &&
	    branches != (PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER))
		return pmuscope_refuse(
			ack, EINVAL,
			"the call stack is of user mode, and excludes other branch records");
	return branches & PERF_SAMPLE_BRANCH_KERNEL ? check_kernel_addresses(ack) : 0;
}

static int parse_settings(struct pmuscope_config *config, struct nlattr **attributes,
			  struct netlink_ext_ack *ack)
{
	u32 tick_us = number(attributes[PMUSCOPE_OPEN_TICK_US], DEFAULT_TICK_US);
	int error;

	if (!attributes[PMUSCOPE_OPEN_DEVICE] || !attributes[PMUSCOPE_OPEN_PLAN])
		return pmuscope_refuse(ack, EINVAL, "a capture needs a device and a plan");
	config->pid_ns = get_pid_ns(task_active_pid_ns(current));
	config->device = nla_get_u32(attributes[PMUSCOPE_OPEN_DEVICE]);
	config->tick_ns = tick_us * NSEC_PER_USEC;
	config->ring_size = number(attributes[PMUSCOPE_OPEN_RING], 0);
	config->fields = number(attributes[PMUSCOPE_OPEN_FIELDS], 0);
	config->branches = number(attributes[PMUSCOPE_OPEN_BRANCHES], 0);
	config->budget = number(attributes[PMUSCOPE_OPEN_BUDGET], DEFAULT_BUDGET);
	config->on_exec = attributes[PMUSCOPE_OPEN_ON_EXEC];
	error = check_range("the tick in microseconds", tick_us, PMUSCOPE_MIN_TICK_US,
			    PMUSCOPE_MAX_TICK_US, ack);
	error = error ?: parse_cpus(config, attributes[PMUSCOPE_OPEN_CPUS], ack);
	error = error ?: check_ring(config, ack);
	error = error ?: check_branch_filter(config->branches, ack);
	error = error ?: parse_cgroup(config, attributes, ack);
	if (!error && attributes[PMUSCOPE_OPEN_PIDS])
		return parse_pids(config, attributes[PMUSCOPE_OPEN_PIDS], ack);
	if (!error && config->on_exec)
		return pmuscope_refuse(ack, EINVAL, "waiting for an exec needs a process");
	return error;
}

int pmuscope_config_parse(struct pmuscope_config *config, struct nlattr *first, int length,
			  struct netlink_ext_ack *ack)
{
	struct nlattr *attributes[PMUSCOPE_OPEN_END], *attribute;
	int rest, error;

	error = nla_parse(attributes, PMUSCOPE_OPEN_END - 1, first, length, NULL, ack);
	cpus_read_lock();
	error = error ?: parse_settings(config, attributes, ack);
	nla_for_each_attr(attribute, first, length, rest) {
		if (!error && nla_type(attribute) == PMUSCOPE_OPEN_PLAN)
			error = parse_plan(config, attribute, ack);
		if (!error && nla_type(attribute) == PMUSCOPE_OPEN_UNCORE)
			error = parse_uncore(config, attribute, ack);
	}
	cpus_read_unlock();
	return error;
}

void pmuscope_config_free(struct pmuscope_config *config)
{
	for (u32 i = 0; i < config->plan_count; i++)
		kvfree(config->plans[i].events);
	for (u32 i = 0; i < config->pid_count; i++)
		put_pid(config->pids[i]);
	kfree(config->pids);
	if (config->cgroup)
		cgroup_put(config->cgroup);
	if (config->pid_ns)
		put_pid_ns(config->pid_ns);
	free_cpumask_var(config->cpus);
}

const struct pmuscope_plan *pmuscope_config_plan(const struct pmuscope_config *config, u32 kind)
{
	for (u32 i = 0; i < config->plan_count; i++) {
		if (config->plans[i].kind == kind)
			return &config->plans[i];
	}
	return NULL;
}
