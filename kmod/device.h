/* SPDX-License-Identifier: GPL-2.0-only */
/* The device through which rings are mapped. An open file owns the rings of one capture. */
#ifndef PMUSCOPE_DEVICE_H
#define PMUSCOPE_DEVICE_H

#include "config.h"

int pmuscope_device_init(void);
void pmuscope_device_exit(void);
/* A reference to the caller's descriptor, if it is ours and has no rings yet; else NULL. */
struct file *pmuscope_device_get(int fd);
/* Gives the file a ring for each CPU of the capture, or none. Callers take turns. */
int pmuscope_device_fill(struct file *file, const struct pmuscope_config *config);
struct pmuscope_ring *pmuscope_device_ring(struct file *file, unsigned long cpu);

#endif
