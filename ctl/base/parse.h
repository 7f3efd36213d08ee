// SPDX-License-Identifier: GPL-2.0-only
// Numbers as people type them. Letter case and surrounding spaces never matter.
#pragma once

#include <stdint.h>

#include "base/error.h"

// A copy without them, for the caller to free.
char *parse_trimmed(const char *text);
// 100000, 100,000, 100_000, 0x186a0, 1e5 or 100k; k, M and G are powers of ten.
int parse_count(const char *text, uint64_t *count, struct error *error);
// 250ms, 1.5s, 100us or 2m. A bare number is in units of `unit_ns`.
int parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns, struct error *error);
