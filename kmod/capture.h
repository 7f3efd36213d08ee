/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine's one capture, from open to close, through hotplug and suspend. */
#ifndef PMUSCOPE_CAPTURE_H
#define PMUSCOPE_CAPTURE_H

#include "config.h"

/* A netlink socket. */
struct pmuscope_owner {
	const struct net *net;
	u32 port;
};

int pmuscope_capture_init(void);
void pmuscope_capture_exit(void);
int pmuscope_capture_open(struct pmuscope_owner owner, struct nlattr *attributes, int length,
			  struct netlink_ext_ack *ack);
int pmuscope_capture_start(struct pmuscope_owner owner, struct netlink_ext_ack *ack);
int pmuscope_capture_close(struct pmuscope_owner owner, struct netlink_ext_ack *ack);
/* The process that has a capture, as the caller's namespace sees it: 0 if unseen, -1 if none. */
pid_t pmuscope_capture_holder(void);

#endif
