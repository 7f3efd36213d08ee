// SPDX-License-Identifier: GPL-2.0-only
// Turns the counts of a running capture into a frame for each interval.
#pragma once

#include "analysis/frame.h"
#include "driver/session.h"

struct meter;

// The session must have started. All three arguments must outlive the meter.
struct meter *meter_new(const struct session *session, const struct plan *plan);
void meter_free(struct meter *meter);
// Fills and completes the frame with what was counted since the last call, and adds that to its
// time and its losses. `running` is false once the session has stopped.
void meter_read(struct meter *meter, struct frame *frame, bool running);
// Since the last read, or the start.
uint64_t meter_elapsed_ns(const struct meter *meter);
