// SPDX-License-Identifier: GPL-2.0-only
// A frame as JSON: a line of `top --json`, and the form in which recordings keep it. Every later
// release must read those, so keys may be added but never renamed or given a new meaning.
#pragma once

#include "analysis/frame.h"
#include "base/json.h"

json_t *frame_to_json(const struct frame *frame);
// That as one line with its newline, for the caller to free.
char *frame_to_line(const struct frame *frame);
// Fills and completes the frame. Unknown keys are ignored, and missing figures are unavailable.
int frame_from_json(struct frame *frame, const char *text, struct error *error);
