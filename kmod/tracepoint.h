/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel exports none of the tracepoints that we need, but lets modules look them up. */
#ifndef PMUSCOPE_TRACEPOINT_H
#define PMUSCOPE_TRACEPOINT_H

#include <linux/tracepoint.h>

/* One that is built into the kernel, or NULL. */
struct tracepoint *pmuscope_tracepoint_find(const char *name);

#endif
