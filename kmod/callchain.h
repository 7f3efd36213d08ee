/* SPDX-License-Identifier: GPL-2.0-only */
/* Walks the current task's stacks from an NMI. */
#ifndef PMUSCOPE_CALLCHAIN_H
#define PMUSCOPE_CALLCHAIN_H

#include <linux/ptrace.h>
#include <pmuscope/ring.h>

/* The count, two context markers and the frames. */
#define MAX_CALLCHAIN_WORDS (3 + PERF_MAX_STACK_DEPTH)

/* The user-mode registers behind `regs`, or NULL if there are none or they are not yet saved. */
struct pt_regs *pmuscope_callchain_user_regs(struct pt_regs *regs);
/* Writes PERF_SAMPLE_CALLCHAIN from `ip` outwards and returns the end. `regs` may be NULL. */
u64 *pmuscope_callchain_write(u64 *out, u64 ip, struct pt_regs *regs, bool user);

#endif
