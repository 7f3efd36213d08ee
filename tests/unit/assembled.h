// SPDX-License-Identifier: GPL-2.0-only
// Machine code for tests, written in Intel syntax and put through the assembler.
#pragma once

#include "symbols/flow.h"

static inline struct flow flow_between(const uint8_t *start, const uint8_t *end)
{
	struct flow flow = { .address = 0x1000 };
	size_t size = end - start;

	flow_decode(&flow, memcpy(allocate(size, 1), start, size), size);
	flow_find_blocks(&flow);
	flow_find_loops(&flow);
	return flow;
}

// Labels are numbers from 2 to 89.
#define FLOW_OF(text)                                                                             \
	({                                                                                        \
		const uint8_t *start_, *end_;                                                     \
		__asm__(".pushsection .rodata\n.intel_syntax noprefix\n98:\n" text                \
			"\n99:\n.att_syntax\n.popsection\nlea 98b(%%rip), %0\nlea 99b(%%rip), %1" \
			: "=r"(start_), "=r"(end_));                                              \
		flow_between(start_, end_);                                                       \
	})
