/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps PEBS away from KVM's guests. */
#ifndef PMUSCOPE_INTEL_GUEST_H
#define PMUSCOPE_INTEL_GUEST_H

#include "config.h"

/* Does nothing for a capture without PEBS. Watch before the first CPU starts. */
int pmuscope_guest_watch(const struct pmuscope_config *config, struct netlink_ext_ack *ack);
void pmuscope_guest_unwatch(void);

#endif
