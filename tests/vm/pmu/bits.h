// SPDX-License-Identifier: GPL-2.0-only
/* Integer names and bit helpers for the model. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define FLAG(n) (1ULL << (n))
#define LOW_BITS(n) (FLAG(n) - 1)
#define BITS_OF(value, low, width) (((value) >> (low)) & LOW_BITS(width))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define for_each_bit(bit, set)                                                        \
	for (u32 rest_ = (set), (bit); rest_ && ((bit) = __builtin_ctz(rest_), true); \
	     rest_ &= rest_ - 1)

static inline u64 larger(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 smaller(u64 a, u64 b)
{
	return a < b ? a : b;
}

/* Whether value is one of the count values that start at first. */
static inline bool within(u64 value, u64 first, u64 count)
{
	return value - first < count;
}

static inline bool canonical(u64 address)
{
	return address >> 47 == 0 || address >> 47 == LOW_BITS(17);
}
