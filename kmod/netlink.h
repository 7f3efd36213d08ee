/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family that pmuscope/netlink.h describes. */
#ifndef PMUSCOPE_KMOD_NETLINK_H
#define PMUSCOPE_KMOD_NETLINK_H

int pmuscope_netlink_init(void);
void pmuscope_netlink_exit(void);

#endif
