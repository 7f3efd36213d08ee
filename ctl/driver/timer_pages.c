// SPDX-License-Identifier: GPL-2.0-only
// Tallies the timer's samples. Each stands for a period of activity.
#include "driver/timer_pages.h"

#include "driver/listeners.h"

struct timer_pages {
	const struct cpuset *cpus;
	struct cpuset online;
	VEC(struct pmuscope_page *) by_cpu;
};

struct timer_pages *timer_pages_new(const struct cpuset *cpus)
{
	struct timer_pages *pages = allocate(1, sizeof(*pages));

	pages->cpus = cpus;
	cpuset_for_each(cpu, cpus)
		*vec_grow_to(&pages->by_cpu, cpu) = allocate_aligned(_Alignof(struct pmuscope_page),
								     sizeof(struct pmuscope_page));
	timer_pages_cpus_changed(pages);
	return pages;
}

void timer_pages_free(struct timer_pages *pages)
{
	if (!pages)
		return;
	vec_for_each(page, &pages->by_cpu)
		free(*page);
	vec_free(&pages->by_cpu);
	free(pages);
}

struct pmuscope_page *timer_page(const struct timer_pages *pages, int cpu)
{
	return pages->by_cpu.at[cpu];
}

bool timer_pages_cpus_changed(struct timer_pages *pages)
{
	struct cpuset before = pages->online;
	struct error ignored;

	return !cpuset_read(&pages->online, CPUSET_ONLINE, &ignored) &&
	       memcmp(&before, &pages->online, sizeof(before)) != 0;
}

static void add_record(struct timer_pages *pages, const uint64_t *record)
{
	const struct sample_head *sample = (const void *)record;
	uint32_t type = header_of(record)->type;
	int cpu = (int)(type == PERF_RECORD_SAMPLE ? sample->cpu : trailer_of(record)->cpu);
	struct pmuscope_page *page;

	if (!cpuset_has(pages->cpus, cpu))
		return;
	page = timer_page(pages, cpu);
	page->tally.samples += type == PERF_RECORD_SAMPLE;
	page->tally.lost += type == PERF_RECORD_LOST ? record[2] : 0;
	page->tally.throttles += type == PERF_RECORD_THROTTLE;
	page->counts.set[0].active += type == PERF_RECORD_SAMPLE ? sample->period : 0;
}

void timer_pages_publish(struct timer_pages *pages, struct record_run run, uint64_t time_ns)
{
	for (size_t at = 0; at < run.size;) {
		const uint64_t *record = (const uint64_t *)run.data + at / 8;

		add_record(pages, record);
		at += header_of(record)->size;
	}
	cpuset_for_each(cpu, pages->cpus) {
		struct pmuscope_counts *counts = &timer_page(pages, cpu)->counts;

		counts->time_ns = time_ns;
		counts->state = cpuset_has(&pages->online, cpu) ? 0 : PMUSCOPE_STATE_STOPPED;
	}
}
