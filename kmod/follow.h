/* SPDX-License-Identifier: GPL-2.0-only */
/* Knows which tasks a capture covers, and tells each CPU when it switches between them. */
#ifndef PMUSCOPE_FOLLOW_H
#define PMUSCOPE_FOLLOW_H

#include "config.h"

int pmuscope_follow_init(void);
void pmuscope_follow_exit(void);
/* Start before the first CPU does, and stop after the last. */
int pmuscope_follow_start(const struct pmuscope_config *config);
void pmuscope_follow_stop(const struct pmuscope_config *config);
bool pmuscope_follow_covers(const struct pmuscope_config *config, struct task_struct *task);

#endif
