// SPDX-License-Identifier: GPL-2.0-only
// Each round has a long and a short run of the probe, whose difference leaves out the start and the
// exit. Runs last about a microsecond, so few are interrupted, and those are left out. The same
// round times a chain of additions, which turns ticks into cycles at whatever speed the clock has
// just then; and a stream of nops, which slows down while another thread shares the core.
#include "probe/stopwatch.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>

#include "probe/harness.h"

#define LONG_RUN_CYCLES 2400.0
#define SHORT_RUN_SHARE 0.25
#define YARDSTICK_PASSES 128
#define SLOTS_PASSES 64
#define CAREFUL_ROUNDS 9
#define QUICK_ROUNDS 5
#define MAX_ATTEMPTS 3
// The most that filling and draining the core takes, beyond one pass.
#define START_CYCLES 80.0

// Runs count as undisturbed up to this much above the lower quartile. On AMD's cores the counter
// moves in steps of up to some 40 ticks.
#define STEADY_SHARE 0.03
#define STEADY_TICKS 40
// The clock's speed is averaged over timings while it stays within this share.
#define SAME_SPEED 0.03
#define SPEED_MEMORY 0.75
// Below this share of its best, the core is shared, or its wide vector units are warming up.
#define FULL_WIDTH 0.85

enum run {
	RUN_LONG,
	RUN_SHORT,
	RUN_LONG_YARDSTICK,
	RUN_SHORT_YARDSTICK,
	RUN_SLOTS,
	RUNS,
};

struct plan {
	uint32_t passes[RUNS];
	uint32_t rounds;
};

static struct plan plan_for(const struct probe *probe, double expected, bool careful)
{
	double copies = probe->unrolled ?: 1, cycles = fmax(expected, 1);
	double passes = fmax(fmin(LONG_RUN_CYCLES / cycles, probe->max_passes / copies), 3);
	// Runs that the cache keeps short are made up for by more of them.
	double rounds = (careful ? CAREFUL_ROUNDS : QUICK_ROUNDS) *
			fmax(sqrt(LONG_RUN_CYCLES / (passes * cycles)), 0.5);

	return (struct plan){ { passes, ceil(passes * SHORT_RUN_SHARE), YARDSTICK_PASSES,
				YARDSTICK_PASSES / 8, SLOTS_PASSES },
			      fmin(ceil(rounds), floor((double)MAX_RUNS / RUNS)) };
}

static void write_job(struct arena *arena, const struct probe *probe, const struct layout *layout,
		      const struct plan *plan)
{
	const uint64_t entries[RUNS] = { layout->entry, layout->entry,
					 harness_address(harness_yardstick),
					 harness_address(harness_yardstick),
					 harness_address(harness_slots) };
	size_t restored = MIN(probe->restored, SCRATCH_RESTORED_BYTES);
	struct job *job = &arena->job;

	probe_fill(probe, arena->scratch);
	memcpy(job->restored, arena->scratch, restored);
	job->restored_words = restored / sizeof(uint64_t);
	memcpy(job->registers, probe->registers, sizeof(job->registers));
	job->vector_level = layout->vectors;
	for (size_t i = 0; layout->vectors && i < VECTOR_REGISTERS; i++)
		memcpy(job->vectors[i], pattern_bytes(probe->vectors[i]) + i * sizeof(uint64_t),
		       VECTOR_BYTES);
	job->run_count = plan->rounds * RUNS;
	for (size_t i = 0; i < job->run_count; i++) {
		job->entries[i] = entries[i % RUNS];
		job->passes[i] = plan->passes[i % RUNS];
	}
}

static int fewer_ticks(const void *a, const void *b)
{
	return THREE_WAY(*(const uint32_t *)a, *(const uint32_t *)b);
}

// The mean of the undisturbed runs, which is finer than the counter's steps.
static double steady_ticks(const struct times *times, const struct plan *plan, enum run run)
{
	uint32_t ticks[MAX_RUNS / RUNS], count = 0, quartile;
	double sum = 0;

	for (size_t i = 0; i < plan->rounds; i++)
		ticks[i] = times->ticks[i * RUNS + run];
	qsort(ticks, plan->rounds, sizeof(*ticks), fewer_ticks);
	quartile = ticks[plan->rounds / 4];
	for (size_t i = 0; i < plan->rounds; i++) {
		if (fabs((double)ticks[i] - quartile) <= quartile * STEADY_SHARE + STEADY_TICKS) {
			sum += ticks[i];
			count++;
		}
	}
	return sum / count;
}

static double ticks_per_pass(const struct times *times, const struct plan *plan, enum run longer)
{
	return (steady_ticks(times, plan, longer) - steady_ticks(times, plan, longer + 1)) /
	       (plan->passes[longer] - plan->passes[longer + 1]);
}

// A core may settle into one of several rhythms. If the short runs did so differently from the long
// ones, their difference is neither, and shows as a start that takes too long or less than nothing.
static double pace_of(const struct times *times, const struct plan *plan, double overhead,
		      double ticks_per_cycle)
{
	double whole = (steady_ticks(times, plan, RUN_LONG) - overhead) / ticks_per_cycle;
	double passes = plan->passes[RUN_LONG];
	double pace = ticks_per_pass(times, plan, RUN_LONG) / ticks_per_cycle;

	return fmin(fmax(pace, (whole - START_CYCLES) / (passes + 1)),
		    (whole + START_CYCLES / 2) / passes);
}

// Returns the cycles of a pass, and whether the core was all ours at a steady speed.
static double read_times(struct stopwatch *stopwatch, const struct plan *plan, bool *quiet)
{
	const struct times *times = &stopwatch->sandbox.arena->times;
	double speed = ticks_per_pass(times, plan, RUN_LONG_YARDSTICK) / YARDSTICK_CYCLES;
	double overhead = steady_ticks(times, plan, RUN_SHORT_YARDSTICK) -
			  speed * YARDSTICK_CYCLES * plan->passes[RUN_SHORT_YARDSTICK];
	double width = (SLOTS_NOPS + 1) * SLOTS_PASSES * speed /
		       (steady_ticks(times, plan, RUN_SLOTS) - overhead);
	bool steady = fabs(speed / stopwatch->ticks_per_cycle - 1) < SAME_SPEED;

	*quiet = steady && width >= FULL_WIDTH * stopwatch->width;
	// It fades, so that a core that stays shared is not waited for again and again.
	if (steady && isfinite(width))
		stopwatch->width =
			fmax(width, SPEED_MEMORY * stopwatch->width + (1 - SPEED_MEMORY) * width);
	stopwatch->ticks_per_cycle =
		steady ? SPEED_MEMORY * stopwatch->ticks_per_cycle + (1 - SPEED_MEMORY) * speed
		       : speed;
	return speed > 0 ? pace_of(times, plan, overhead, stopwatch->ticks_per_cycle) : NAN;
}

static struct timing fault_of(const struct stopwatch *stopwatch, struct stop stop)
{
	struct timing timing = { TIMING_FAILED, NAN,
				 layout_step_at(&stopwatch->layout, stop.address) };

	if (stop.signal == SIGILL)
		timing.outcome = TIMING_UNSUPPORTED;
	else if (timing.step != NO_STEP)
		timing.outcome = stop.signal == SIGFPE ? TIMING_BAD_DIVISION : TIMING_BAD_ADDRESS;
	return timing;
}

// Times the code that has been written, again if the core was not quiet.
static struct timing time_job(struct stopwatch *stopwatch, const struct probe *probe,
			      double expected, bool careful)
{
	struct timing timing = { TIMING_FAILED, NAN, NO_STEP };
	struct sandbox *sandbox = &stopwatch->sandbox;

	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		struct plan plan = plan_for(probe, expected, careful);
		struct stop stop;
		double cycles;
		bool quiet;

		stopwatch->steps += stopwatch->layout.steps.count;
		write_job(sandbox->arena, probe, &stopwatch->layout, &plan);
		stopwatch->problem = sandbox_run(sandbox, &stop);
		if (stopwatch->problem)
			return (struct timing){ TIMING_FAILED, NAN, NO_STEP };
		if (stop.signal != SIGTRAP || stop.address != harness_address(harness_finish))
			return fault_of(stopwatch, stop);
		cycles = read_times(stopwatch, &plan, &quiet);
		if (!(cycles > 0))
			continue;
		timing = (struct timing){ TIMED, cycles, NO_STEP };
		// After a poor guess, the runs were too short to be exact, or too long to be quiet.
		if (quiet && cycles > expected / 3 && cycles < expected * 1.6)
			break;
		expected = cycles;
	}
	return timing;
}

struct timing stopwatch_time(struct stopwatch *stopwatch, const struct probe *probe,
			     double expected, bool careful)
{
	struct sandbox *sandbox = &stopwatch->sandbox;
	struct timing first, second, third;

	if (!sandbox->pid && !stopwatch->problem)
		stopwatch->problem = sandbox_start(sandbox);
	if (stopwatch->problem || !layout_write(&stopwatch->layout, sandbox->arena->code, probe))
		return (struct timing){ TIMING_FAILED, NAN, NO_STEP };
	first = time_job(stopwatch, probe, expected, careful);
	if (!careful || first.outcome != TIMED)
		return first;
	second = time_job(stopwatch, probe, first.cycles, careful);
	if (second.outcome != TIMED)
		return second;
	if (fabs(second.cycles / first.cycles - 1) < STEADY_SHARE)
		return (struct timing){ TIMED, (first.cycles + second.cycles) / 2, NO_STEP };
	// The median of three.
	third = time_job(stopwatch, probe, first.cycles, careful);
	third.cycles = fmin(fmax(third.cycles, fmin(first.cycles, second.cycles)),
			    fmax(first.cycles, second.cycles));
	return third;
}

void stopwatch_free(struct stopwatch *stopwatch)
{
	sandbox_end(&stopwatch->sandbox);
	vec_free(&stopwatch->layout.steps);
}
