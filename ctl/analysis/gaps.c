// SPDX-License-Identifier: GPL-2.0-only
// A timer's periods add up to the running time. Cycles do so only at a clock rate that no recording
// holds, so each sample's period is divided by the time since the thread's last. The fastest of
// those rates are the clock's. A sample whose rate is lower than any change of frequency explains
// came after a gap, and counts for the time that its cycles take; any other counts for all the time
// since the last. Doubt is settled towards running, so that no busy program is said to sleep.
#include "analysis/gaps.h"

#include "analysis/trigger.h"

// Rates are kept in steps of half a doubling, down from this many cycles a nanosecond. Samples
// that seem faster were stamped together.
#define FASTEST_RATE 8.0
#define STEPS_A_DOUBLING 2
// The fastest rate is one that this share of the cycles reach.
#define FAST_SHARE 0.05
// From turbo to the lowest power state is up to eight times.
#define FREQUENCY_STEPS (3 * STEPS_A_DOUBLING)
// No core runs more slowly, not even an emulated one.
#define SLOWEST_CLOCK 0.15
#define MIN_SAMPLES 10

// Two events for time would count it twice, unless each is that of one kind of core.
static void meet_event(struct gaps *gaps, const struct source *source, uint32_t index)
{
	const struct source_event *event = &source->events.at[index];
	enum trigger trigger = trigger_of(event, &source->origin);

	gaps->event = index + 1;
	gaps->timed = trigger_is_time(trigger);
	if (!gaps->timed)
		return;
	gaps->clock = trigger == TRIGGER_CLOCK;
	gaps->flags |= event->attr.exclude_kernel ? DOWNTIME_USER_ONLY : 0;
	gaps->mixed |= event->attr.exclude_user || !(event->attr.sample_type & PERF_SAMPLE_TIME) ||
		       source->events.count > MAX_SIMULTANEOUS_EVENTS;
	for (size_t i = 0; i < source->events.count && !gaps->mixed; i++)
		gaps->mixed = i != index && strncmp(event->name, "cpu_", 4) != 0 &&
			      trigger_is_time(trigger_of(&source->events.at[i], &source->origin));
}

static void add_cycles(struct gaps *gaps, const struct sample *sample)
{
	struct gap_thread *thread = &gaps->threads[(uint32_t)sample->tid % GAP_THREADS];
	double cycles = (double)sample->period, ns = (double)(sample->time - thread->time);
	double slowness = ns * FASTEST_RATE / cycles, square = slowness * slowness;
	int step = GAP_RATES - 1;

	// The square's highest bit counts half doublings.
	if (thread->tid == sample->tid && square >= 1 && square < 1U << (GAP_RATES - 1))
		step = 31 - __builtin_clz((unsigned int)square);
	gaps->rates[step].cycles += cycles;
	gaps->rates[step].ns += step < GAP_RATES - 1 ? ns : 0;
	*thread = (struct gap_thread){ sample->tid, sample->time };
}

void gaps_add(struct gaps *gaps, const struct source *source, const struct sample *sample)
{
	if (gaps->mixed)
		return;
	if (gaps->event != sample->event + 1)
		meet_event(gaps, source, sample->event);
	if (!gaps->timed)
		return;
	if (!gaps->samples++)
		gaps->first_time = sample->time;
	gaps->last_time = sample->time > gaps->last_time ? sample->time : gaps->last_time;
	if (gaps->clock)
		gaps->clock_ns += (double)sample->period;
	else
		add_cycles(gaps, sample);
}

static double running_by_cycles(const struct gaps *gaps)
{
	double all = 0, cycles = 0, ns = 0;
	int step = 0;

	for (int i = 0; i < GAP_RATES; i++)
		all += gaps->rates[i].cycles;
	for (int end = GAP_RATES - 1; step < end; step++) {
		const struct gap_rate *rate = &gaps->rates[step];

		if (rate->cycles < SLOWEST_CLOCK * rate->ns)
			break;
		cycles += rate->cycles;
		ns += rate->ns;
		if (cycles >= FAST_SHARE * all && step + FREQUENCY_STEPS + 1 < end)
			end = step + FREQUENCY_STEPS + 1;
	}
	return ns + (all - cycles) / (cycles >= FAST_SHARE * all ? cycles / ns : SLOWEST_CLOCK);
}

struct downtime gaps_downtime(const struct gaps *gaps, const struct profile *profile)
{
	uint64_t elapsed = gaps->last_time - gaps->first_time;
	double running;

	if (gaps->mixed || gaps->samples < MIN_SAMPLES || profile_lost(profile) ||
	    profile->totals.throttles || profile->totals.malformed)
		return (struct downtime){ 0 };
	running = gaps->clock ? gaps->clock_ns : running_by_cycles(gaps);
	return (struct downtime){ gaps->flags | DOWNTIME_ESTIMATED, elapsed,
				  running < (double)elapsed ? (uint64_t)running : elapsed };
}
