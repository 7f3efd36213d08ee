// SPDX-License-Identifier: GPL-2.0-only
// Names, mappings, forks and exits, and the timer's samples if the plan has it, in time order.
#pragma once

#include "driver/existing.h"
#include "driver/session.h"

struct sideband;

// Adds descriptors to the `epoll` set that poll readable when it is time to read.
struct sideband *sideband_open(const struct plan *plan, const struct session_scope *scope,
			       int epoll, struct error *error);
void sideband_close(struct sideband *sideband);
// Describes what already runs, to come out of the next read.
void sideband_start(struct sideband *sideband);
void sideband_stop(struct sideband *sideband);
// Every record older than `before_ns` that has not been read. Valid until the next read.
struct record_run sideband_read(struct sideband *sideband, uint64_t before_ns, bool cpus_arrived);
uint64_t sideband_lost(const struct sideband *sideband);
