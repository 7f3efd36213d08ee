// SPDX-License-Identifier: GPL-2.0-only
// account OVERFLOWS [precise]: samples on every general counter at the shortest period, into the
// smallest ring, which it drains only now and then. Checks each record and prints the totals.
// Run it on CPU 0.
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "probe.h"

struct sample {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, cpu, period;
};

struct audit {
	uint64_t delivered, lost;
	uint64_t last_time[PMUSCOPE_SLOTS];
	size_t counters;
};

static void check_sample(struct audit *audit, const struct sample *sample)
{
	if (sample->header.size != sizeof(*sample) || sample->id >= audit->counters ||
	    sample->cpu || !sample->pid || sample->period < PMUSCOPE_MIN_PERIOD ||
	    (int64_t)sample->ip <= 0)
		errx(1, "sample %" PRIu64 " is torn", audit->delivered);
	if (sample->time <= audit->last_time[sample->id])
		errx(1, "sample %" PRIu64 " repeats or precedes another", audit->delivered);
	audit->last_time[sample->id] = sample->time;
	audit->delivered++;
}

static void drain(struct audit *audit, struct pmuscope_page *page)
{
	uint64_t head = __atomic_load_n(&page->head, __ATOMIC_ACQUIRE), tail = page->tail;

	while (tail < head) {
		const uint64_t *record =
			(uint64_t *)((char *)page + PMUSCOPE_PAGE_SIZE + tail % PMUSCOPE_MIN_RING);
		const struct perf_event_header *header = (const void *)record;

		if (header->type == PERF_RECORD_SAMPLE)
			check_sample(audit, (const void *)record);
		else if (header->type == PERF_RECORD_LOST)
			audit->lost += record[2];
		else if (header->type != PERF_RECORD_THROTTLE &&
			 header->type != PERF_RECORD_UNTHROTTLE)
			errx(1, "a record of type %u", header->type);
		tail += header->size;
	}
	if (tail != head)
		errx(1, "the head is inside a record");
	__atomic_store_n(&page->tail, tail, __ATOMIC_RELEASE);
}

int main(int argc, char **argv)
{
	uint64_t wanted = argc > 1 ? strtoull(argv[1], NULL, 10) : 0, seed = 1;
	static struct probe probe;
	struct audit audit = { 0 };
	volatile struct pmuscope_tally *tally;
	struct pmuscope_page *page;

	probe_init(&probe);
	for (uint32_t slot = 0; slot < 8 && probe.hardware.cores[0].slots >> slot & 1; slot++) {
		probe.counters[audit.counters++] =
			(struct plan_counter){ .slot = slot,
					       .sets = 1,
					       .id = slot,
					       .config = 0xc4,
					       .flags = PMUSCOPE_COUNT_USER |
							(argc > 2 ? PMUSCOPE_COUNT_PRECISE : 0),
					       .period = PMUSCOPE_MIN_PERIOD };
	}
	probe.plan.cores[0].counters.count = audit.counters;
	probe.scope.budget = PMUSCOPE_MAX_BUDGET;
	page = probe_start(&probe);
	tally = &page->tally;
	while (tally->samples + tally->lost < wanted) {
		// From a tenth of what the ring holds to twice that.
		uint64_t until = tally->samples + tally->lost + 30 + random_below(&seed, 550);

		while (tally->samples + tally->lost < until)
			spin(1000);
		drain(&audit, page);
	}
	if (probe_command(&probe, PMUSCOPE_CMD_STOP))
		errx(1, "%s", probe.error.text);
	drain(&audit, page);
	printf("{\"delivered\": %" PRIu64 ", \"reported_lost\": %" PRIu64
	       ", \"samples\": %llu, \"lost\": %llu, \"skidded\": %llu}\n",
	       audit.delivered, audit.lost, tally->samples, tally->lost, tally->skidded);
	return 0;
}
