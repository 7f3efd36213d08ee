/* SPDX-License-Identifier: GPL-2.0-only */
/* Extended acks with numbers in them, which the kernel's own allow only in short messages. */
#ifndef PMUSCOPE_REFUSE_H
#define PMUSCOPE_REFUSE_H

#include <linux/netlink.h>

/* Sets the message, if there is an ack, and returns -error. Works in any context but the NMI. */
__printf(3, 4) int pmuscope_refuse(struct netlink_ext_ack *ack, int error, const char *format, ...);

#endif
