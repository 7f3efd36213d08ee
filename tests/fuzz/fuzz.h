// SPDX-License-Identifier: GPL-2.0-only
// What a fuzz target is: libFuzzer calls it, and so does replay.c.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) \
	((condition)       \
		 ? (void)0 \
		 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))

// The input with a NUL after it, for the caller to free.
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return memcpy(allocate(size + 1, 1), data, size);
}
