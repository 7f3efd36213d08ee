/* SPDX-License-Identifier: GPL-2.0-only */
/* What a capture was asked to do, checked against the hardware. It never changes afterwards. */
#ifndef PMUSCOPE_CONFIG_H
#define PMUSCOPE_CONFIG_H

#include <linux/cpumask.h>
#include <net/netlink.h>
#include <pmuscope/ring.h>

#include "refuse.h"

struct pmuscope_event {
	/* As requested. */
	u32 slot;
	u32 sets;
	u32 flags;
	u32 period;
	u32 frequency;
	u32 source_mask;
	u64 config;
	u64 extra;
	u64 id;
	u64 sources[PMUSCOPE_MAX_DATA_SOURCES];

	/* As the vendor's code encodes it. An MSR of 0 is one that the event does not have. */
	u32 select_msr;
	u32 count_msr;
	u32 extra_msr;
	u32 rdpmc;
	u32 min_period;
	u32 max_period;
	u32 period_mask; /* bits that a period may have */
	u64 selector;
	u64 width; /* as a mask */
	u64 bits;  /* in the global control and status registers */
};

struct pmuscope_plan {
	u32 kind;
	u32 slots;
	u32 set_count;
	u32 event_count;
	bool counts_kernel;
	bool precise;	  /* has a PEBS event */
	bool lbr;	  /* has samples that carry the branch stack */
	bool bare;	  /* has samplers without it */
	bool precise_lbr; /* has PEBS samples with it */
	struct pmuscope_event *events;
};

struct pmuscope_config {
	cpumask_var_t cpus;
	struct pid_namespace *pid_ns;
	struct pmuscope_plan plans[PMUSCOPE_MAX_CORES];
	u32 plan_count;
	u32 device;
	u32 tick_ns;
	u32 ring_size;
	u32 fields;
	u32 branches;
	u32 budget;
	bool on_exec;
	bool precise; /* some plan is */
	u32 pid_count;
	struct pid **pids;
	struct cgroup *cgroup;
	u32 uncore_count;
	struct pmuscope_uncore_event {
		u32 unit;
		u64 config;
	} uncore[PMUSCOPE_MAX_UNCORE];
};

extern const struct nla_policy pmuscope_config_policy[PMUSCOPE_OPEN_END];

/* Fills a zeroed config from attributes that passed the policy. Free it even if this fails. */
int pmuscope_config_parse(struct pmuscope_config *config, struct nlattr *first, int length,
			  struct netlink_ext_ack *ack);
void pmuscope_config_free(struct pmuscope_config *config);
const struct pmuscope_plan *pmuscope_config_plan(const struct pmuscope_config *config, u32 kind);

/* If the capture has any. */
static inline bool pmuscope_event_takes_branches(const struct pmuscope_event *event)
{
	return event->period && !(event->flags & PMUSCOPE_COUNT_BARE);
}

static inline bool pmuscope_config_follows_tasks(const struct pmuscope_config *config)
{
	return config->pid_count || config->cgroup;
}

#endif
