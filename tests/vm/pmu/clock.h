// SPDX-License-Identifier: GPL-2.0-only
/* Guest time, which follows the model's cycles, and the order in which the CPUs take turns. */
#pragma once

#include "pipeline.h"

/* Gives the turn to the awake CPU that is furthest behind, and returns its number. */
unsigned int clock_choose(u32 awake);
void clock_start_turn(const struct pipeline *core);
/* Whether the turn is used up. */
bool clock_turn_over(void);
void clock_end_turn(void);
/* Lets time pass while every CPU is halted. */
void clock_idle(u64 ns);
/* Makes turns short for a while, so that cores that share a line meet as often as real ones. */
void clock_interleave(void);

u64 clock_ns(void);
/* As of the last turn's end. Other threads may ask for this one. */
u64 clock_settled_ns(void);
u64 clock_tsc(void);
u64 clock_awake_ns(unsigned int cpu);
/* Nanoseconds as cycles of the core, and of the TSC. */
u64 clock_core_cycles(u64 ns);
u64 clock_reference_cycles(u64 ns);
