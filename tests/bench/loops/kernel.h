// SPDX-License-Identifier: GPL-2.0-only
// What a file of loops is written with. It is built three ways: as it stands; with LANES=4, which
// gives each loop four independent copies of its state, as `annotate` advises for a chain; and with
// NOPS=4, which slows only a loop that instruction issue limits.
#pragma once

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifndef LANES
#define LANES 1
#endif

#define ITEMS 1024
#define SLACK 256 // items that a loop may reach beyond those

struct kernel {
	const char *name;
	void (*run)(size_t items);
};

#define KERNEL(name)                                                                      \
	static void name(size_t items);                                                   \
	static const struct kernel listed_##name                                          \
		__attribute__((used, section("kernels"), aligned(16))) = { #name, name }; \
	static __attribute__((noinline)) void name(size_t items)

#ifdef NOPS
#define PAD ({ __asm__ volatile(".rept %c0; nop; .endr" : : "i"(NOPS)); })
#else
#define PAD (void)0
#endif

// The body sees the item `i`, and its lane `k`.
#if LANES == 1
enum {
	k
};
#define EACH_LANE
#define EACH_ITEM for (size_t i = 0; i < items; i++, PAD)
#else
#define EACH_LANE _Pragma("GCC unroll 4") for (size_t k = 0; k < LANES; k++)
#define EACH_ITEM                                             \
	for (size_t first = 0; first < items; first += LANES) \
	_Pragma("GCC unroll 4") for (size_t k = 0, i = first; k < LANES; k++, i++)
#endif

// A variable of each lane; its first value may depend on `k`.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator
#define STATE(type, name, first) \
	type name[LANES];        \
	EACH_LANE name[k] = (first)
#define RESULT(name) EACH_LANE *(volatile typeof(name[0]) *)&results[k] = name[k]
// NOLINTEND(bugprone-macro-parentheses)

struct item {
	struct item *next;
	int32_t key;
	float weight;
};

// All are random but for `letters`, which is words of seven letters, and `steps`, which goes
// 0, 1, 2, 0, 1, 2. Those that are read together fit in L1.
extern uint8_t u8s[4 * ITEMS + SLACK], letters[ITEMS + SLACK], steps[ITEMS + SLACK], map8[4096];
extern int16_t i16s[2 * ITEMS + SLACK];
extern uint32_t u32s[ITEMS + SLACK], more_u32s[ITEMS + SLACK], map32[256], order[ITEMS];
extern uint64_t u64s[ITEMS + SLACK];
extern float f32s[ITEMS + SLACK], more_f32s[ITEMS + SLACK];
extern double f64s[ITEMS + SLACK], more_f64s[ITEMS + SLACK];
extern struct item list[ITEMS]; // one ring
extern uint8_t to8[4 * ITEMS + SLACK];
extern int16_t to16[2 * ITEMS + SLACK];
extern uint32_t to32[ITEMS + SLACK], tallies[4][256];
extern uint64_t to64[ITEMS + SLACK];
extern float tof32[ITEMS + SLACK];
extern double tof64[ITEMS + SLACK];
extern uint32_t prime;
extern __m256i results[4];

// The compiler cannot see where it points.
static inline __attribute__((always_inline)) void *hidden(void *pointer)
{
	__asm__("" : "+r"(pointer));
	return pointer;
}
