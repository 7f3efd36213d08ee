// SPDX-License-Identifier: GPL-2.0-only
// Takes a snapshot of every CPU, and derives the figures of each and of their groups.
#include "analysis/meter.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "pmu/cpu.h"
#include "pmu/domain.h"
#include "pmu/request.h"

struct gauge {
	int cpu;
	bool seen; // online at some time; firmware lists many CPUs that never come
	struct pmuscope_counts before, after;
};

struct meter {
	const struct session *session;
	const struct plan *plan;
	const struct pmu_hardware *hardware;
	VEC(struct gauge) gauges;
	domain_list domains;
	uint64_t from_ns, to_ns;
	struct pmuscope_tally tally;
	struct downtime older, newer; // as they were at two earlier readings
	struct interval interval;
};

struct meter *meter_new(const struct session *session, const struct plan *plan)
{
	const struct pmu_hardware *hardware = plan_hardware(plan);
	struct meter *meter = allocate(1, sizeof(*meter));

	meter->session = session;
	meter->plan = plan;
	meter->hardware = hardware;
	meter->to_ns = session_start_ns(session);
	cpuset_for_each(cpu, session_cpus(session)) {
		bool online = false;

		for (size_t i = 0; i < hardware->core_count; i++)
			online |= cpuset_has(&hardware->cores[i].cpus, cpu);
		vec_push(&meter->gauges, (struct gauge){ cpu, online });
	}
	return meter;
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	vec_free(&meter->gauges);
	vec_free(&meter->domains);
	free(meter);
}

uint64_t meter_elapsed_ns(const struct meter *meter)
{
	return clock_ns() - meter->to_ns;
}

static void take_snapshots(struct meter *meter, struct frame_health *health, bool running)
{
	meter->from_ns = meter->to_ns;
	meter->to_ns = clock_ns();
	vec_for_each(gauge, &meter->gauges) {
		gauge->before = gauge->after;
		session_counts(meter->session, gauge->cpu, &gauge->after);
		gauge->seen |= running && gauge->after.time_ns &&
			       !(gauge->after.state & PMUSCOPE_STATE_STOPPED);
		health->storm |= gauge->after.state & PMUSCOPE_STATE_STORM;
		health->disturbed |= gauge->after.state & PMUSCOPE_STATE_DISTURBED;
	}
}

static void add_up(struct meter *meter, const struct cpuset *cpus)
{
	interval_init(&meter->interval, meter->plan, meter->from_ns, meter->to_ns);
	vec_for_each(gauge, &meter->gauges) {
		if (gauge->seen && cpuset_has(cpus, gauge->cpu))
			interval_add(&meter->interval, gauge->cpu, &gauge->before, &gauge->after);
	}
}

static void name_core_type(const struct meter *meter, struct reading *reading, size_t core)
{
	const struct pmu_hardware *hardware = meter->hardware;

	snprintf(reading->core_type, sizeof(reading->core_type), "%s",
		 hardware->core_count > 1 ? cpu_kind_letter(hardware->cores[core].kind) : "");
}

static void mark_offline(struct metrics *metrics)
{
	const char *reason = "the CPU is offline";

	*metrics = (struct metrics){ .verdict = verdict_without_cause(BOTTLENECK_NONE, "offline",
								      reason),
				     .coverage = NAN };
	for (int i = 0; i < METRICS; i++)
		metrics->value[i].unavailable = reason;
}

static void read_cpus(struct meter *meter, struct frame *frame, bool running)
{
	size_t count = 0;

	vec_for_each(gauge, &meter->gauges) {
		struct reading *reading;

		if (!gauge->seen)
			continue;
		reading = frame_reading(&frame->cpus, count++, gauge->cpu, NULL);
		interval_init(&meter->interval, meter->plan, meter->from_ns, meter->to_ns);
		interval_add(&meter->interval, gauge->cpu, &gauge->before, &gauge->after);
		metrics_compute(&meter->interval, &reading->metrics);
		name_core_type(meter, reading, reading->metrics.core);
		frame->health.dropped += reading->metrics.dropped;
		reading->offline =
			(running ? gauge->after : gauge->before).state & PMUSCOPE_STATE_STOPPED;
		if (reading->offline)
			mark_offline(&reading->metrics);
	}
	frame->cpus.count = count;
}

// Returns how many CPUs were busy.
static double read_totals(struct meter *meter, struct frame *frame)
{
	size_t count = 0;
	double busy = 0;

	add_up(meter, session_cpus(meter->session));
	for (size_t core = 0; core < meter->plan->core_count; core++) {
		struct reading *reading;

		if (!meter->interval.cores[core].cpus)
			continue;
		reading = frame_reading(&frame->totals, count++, -1, "all");
		metrics_compute_core(&meter->interval, core, &reading->metrics);
		name_core_type(meter, reading, core);
		busy += reading->metrics.value[METRIC_CPUS_BUSY].number;
	}
	frame->totals.count = count;
	return busy;
}

// Many threads are looked at seldom, so an interval with too few looks borrows earlier ones.
static void read_downtime(struct meter *meter, struct frame *frame, double busy)
{
	struct downtime now = session_downtime(meter->session), downtime;

	if (now.looks - meter->newer.looks > DOWNTIME_MIN_LOOKS) {
		meter->older = meter->newer;
		meter->newer = now;
	}
	downtime = downtime_between(&meter->older, now, meter->to_ns - meter->from_ns, busy);
	vec_for_each(total, &frame->totals) {
		if (reading_has(total, METRIC_CPUS_BUSY))
			verdict_allow_for_downtime(&total->metrics.verdict, &downtime);
	}
}

static void read_domains(struct meter *meter, struct frame *frame)
{
	if (meter->plan->uncore.count && !meter->domains.count)
		domains_find(&meter->domains, meter->plan, session_cpus(meter->session));
	for (size_t i = 0; i < meter->domains.count; i++) {
		const struct domain *domain = &meter->domains.at[i];
		struct metrics *metrics =
			&frame_reading(&frame->domains, i, -1, domain->name)->metrics;

		add_up(meter, &domain->cpus);
		metrics_compute(&meter->interval, metrics);
		for (int metric = METRIC_FIRST_UNCORE; metric < METRICS; metric++) {
			if (!domain_has(domain, metric))
				metrics->value[metric].unavailable = "it is counted for the socket";
		}
	}
	frame->domains.count = meter->domains.count;
}

static void read_tally(struct meter *meter, struct frame *frame, double busy)
{
	struct pmuscope_tally before = meter->tally, now = session_tally(meter->session);
	struct frame_health *health = &frame->health;

	health->sample_rate = (double)(now.samples - before.samples) / frame->length;
	health->overhead = (double)(now.cost - before.cost) /
			   (1e3 * meter->hardware->tsc_khz * frame->length * fmax(busy, 1));
	if (meter->plan->timer)
		health->overhead = NAN;
	health->lost += now.lost - before.lost;
	health->throttles += now.throttles - before.throttles;
	meter->tally = now;
}

void meter_read(struct meter *meter, struct frame *frame, bool running)
{
	double busy;

	take_snapshots(meter, &frame->health, running);
	frame->length = (double)(meter->to_ns - meter->from_ns) / NS_PER_SECOND;
	frame->time += frame->length;
	read_cpus(meter, frame, running);
	busy = read_totals(meter, frame);
	read_downtime(meter, frame, busy);
	read_tally(meter, frame, busy);
	read_domains(meter, frame);
	frame_complete(frame);
}
