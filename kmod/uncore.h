/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters that a package or a CCX shares. One CPU of each is on duty, and polls them. */
#ifndef PMUSCOPE_UNCORE_H
#define PMUSCOPE_UNCORE_H

#include "cpu.h"

int pmuscope_uncore_init(void);
void pmuscope_uncore_describe(u8 counters[PMUSCOPE_UNITS]);
int pmuscope_uncore_check(const struct pmuscope_uncore_event *event, struct netlink_ext_ack *ack);
int pmuscope_uncore_create(struct pmuscope_cpu *cpu);
void pmuscope_uncore_destroy(struct pmuscope_cpu *cpu);
/* With hotplug locked: gives each domain that has no CPU on duty one of `cpus`. */
void pmuscope_uncore_assign(const struct pmuscope_config *config, struct pmuscope_cpu **cpus);

/* The rest run on the CPU itself, with interrupts off. */
int pmuscope_uncore_verify(const struct pmuscope_config *config, struct netlink_ext_ack *ack);
bool pmuscope_uncore_on_duty(const struct pmuscope_cpu *cpu);
void pmuscope_uncore_collect(struct pmuscope_cpu *cpu, struct pmuscope_uncore_count *counts,
			     u64 now_ns);
void pmuscope_uncore_leave(struct pmuscope_cpu *cpu);

#endif
