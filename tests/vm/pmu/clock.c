// SPDX-License-Identifier: GPL-2.0-only
/*
 * While n CPUs are awake, each cycle that one of them runs moves the clock by 1/n of a cycle. So
 * time is one rising number for all, every awake CPU runs at the stated frequency, and nothing
 * depends on the host's speed.
 */
#include "clock.h"

#include "parts.h"

/* In cycles. */
#define TURN 4000
#define SHORT_TURN 100
#define INTERLEAVED_TURNS 100

#define PS_PER_NS 1000
#define PS_PER_US 1000000

static u64 settled_ps;
static u64 awake_ps[MAX_CPUS];
static u64 progress[MAX_CPUS]; /* in cycles */
static u32 awake_cpus;
static unsigned int short_turns;
static const struct pipeline *running;
static u64 turn_start, turn_end; /* in slots */

unsigned int clock_choose(u32 awake)
{
	unsigned int chosen = __builtin_ctz(awake);
	u64 slowest = UINT64_MAX;

	for_each_bit(cpu, awake & awake_cpus)
		slowest = smaller(slowest, progress[cpu]);
	for_each_bit(cpu, awake & ~awake_cpus)
		progress[cpu] = awake & awake_cpus ? slowest : 0;
	for_each_bit(cpu, awake) {
		if (progress[cpu] < progress[chosen])
			chosen = cpu;
	}
	awake_cpus = awake;
	return chosen;
}

static bool alone(void)
{
	return !(awake_cpus & (awake_cpus - 1));
}

void clock_start_turn(const struct pipeline *core)
{
	running = core;
	turn_start = core->signals[SIG_SLOTS];
	turn_end = turn_start + (short_turns && !alone() ? SHORT_TURN : TURN) * core->width;
	short_turns -= short_turns > 0;
}

bool clock_turn_over(void)
{
	return running->signals[SIG_SLOTS] >= turn_end;
}

void clock_interleave(void)
{
	if (!running || alone())
		return;
	short_turns = INTERLEAVED_TURNS;
	turn_end = smaller(turn_end, turn_start + SHORT_TURN * running->width);
}

static u64 turn_ps(void)
{
	if (!running)
		return 0;
	return (running->signals[SIG_SLOTS] - turn_start) * PS_PER_US /
	       (config.mhz * running->width * __builtin_popcount(awake_cpus));
}

void clock_end_turn(void)
{
	u64 elapsed = turn_ps();

	settled_ps += elapsed;
	for_each_bit(cpu, awake_cpus)
		awake_ps[cpu] += elapsed;
	progress[running->cpu] += pipeline_cycles(running) - turn_start / running->width;
	running = NULL;
}

void clock_idle(u64 ns)
{
	settled_ps += ns * PS_PER_NS;
	awake_cpus = 0;
}

u64 clock_ns(void)
{
	return (settled_ps + turn_ps()) / PS_PER_NS;
}

u64 clock_settled_ns(void)
{
	return settled_ps / PS_PER_NS;
}

u64 clock_awake_ns(unsigned int cpu)
{
	return (awake_ps[cpu] + (awake_cpus & FLAG(cpu) ? turn_ps() : 0)) / PS_PER_NS;
}

u64 clock_core_cycles(u64 ns)
{
	return ns * config.mhz / 1000;
}

u64 clock_reference_cycles(u64 ns)
{
	return clock_core_cycles(ns) * REFERENCE_PARTS / PARTS_PER_SLOT;
}

u64 clock_tsc(void)
{
	return clock_reference_cycles(clock_ns());
}
