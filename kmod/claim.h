/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes the core PMU from perf and gives it back. */
#ifndef PMUSCOPE_CLAIM_H
#define PMUSCOPE_CLAIM_H

#include <linux/netlink.h>

int pmuscope_claim_init(void);
void pmuscope_claim_exit(void);
/* Both sleep, and must not be called with CPU hotplug locked. */
int pmuscope_claim_take(const struct cpumask *cpus, struct netlink_ext_ack *ack);
void pmuscope_claim_release(void);

#endif
