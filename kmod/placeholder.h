/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps perf's events off a CPU's counters where reserving them does not. */
#ifndef PMUSCOPE_PLACEHOLDER_H
#define PMUSCOPE_PLACEHOLDER_H

#include "refuse.h"

/* These two lock CPU hotplug. The mask must last until the release, which also follows failure. */
int pmuscope_placeholder_take(const struct cpumask *cpus, struct netlink_ext_ack *ack);
void pmuscope_placeholder_release(void);
/* As a CPU comes online. */
void pmuscope_placeholder_renew(int cpu);
/* Whether the calling CPU needs one and has none. */
bool pmuscope_placeholder_missing(void);

#endif
