// SPDX-License-Identifier: GPL-2.0-only
// Loops whose counts follow from their instructions, on any x86-64 CPU.
#pragma once

#include <stdint.h>

typedef void kernel(uint64_t iterations, const void *data);

// Each iteration is KERNEL_LOOP_LENGTH instructions, the last a taken branch at loop_branch.
#define KERNEL_LOOP_LENGTH 4
kernel kernel_loop;
extern const char kernel_loop_start[], kernel_loop_branch[], kernel_loop_end[];

// Calls a loop that has a stack frame, and that returns to kernel_nested_return.
kernel kernel_nested;
extern const char kernel_nested_return[];

// 34 instructions that do not wait for each other.
kernel kernel_independent;
// Eight multiplications, each of which waits for the last.
kernel kernel_dependent;
// Two conditional branches, one of them a coin toss.
kernel kernel_toss;

// An indirect jump at kernel_jump_site, to either target by the toss of a coin.
kernel kernel_jump;
extern const char kernel_jump_site[], kernel_jump_heads[], kernel_jump_tails[];

// One load, at kernel_chase_load, of the next pointer in a ring that starts at `data`.
kernel kernel_chase;
extern const char kernel_chase_load[];
