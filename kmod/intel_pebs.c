// SPDX-License-Identifier: GPL-2.0-only
/* Sets up the debug store, and drains its records into samples, as many at a time as it can. */
#include "intel_pebs.h"

#include <asm/cpu_entry_area.h>
#include <asm/cpufeature.h>
#include <asm/tsc.h>
#include <linux/slab.h>

#include "intel_lbr.h"
#include "msr.h"
#include "period.h"
#include "sample.h"

#define MISC_ENABLE 0x1a0
#define MISC_NO_PEBS BIT_ULL(12)
#define PEBS_ENABLE 0x3f1
#define PEBS_DATA_CONFIG 0x3f2
#define DEBUG_STORE 0x600

#define DATA_MEMORY BIT_ULL(0)
#define DATA_BRANCHES BIT_ULL(3)
#define DATA_BRANCH_COUNT_SHIFT 24

/* Enables nothing, and keeps cpu->withheld nonzero in sets without a precise counter. */
#define WITHHELD BIT_ULL(63)

#define AREA_ORDER 3
#define BUFFER_OFFSET 512

struct store {
	u64 trace[4];
	u64 base;
	u64 index;
	u64 limit;
	u64 threshold;
	u64 reload[48];
};

static_assert(sizeof(struct store) <= BUFFER_OFFSET);

struct memory_group {
	u64 address;
	u64 source;
	u64 latency;
};

/* Formats 2 and 3; only the latter has `tsc`. */
struct fixed_record {
	u64 registers[18];
	u64 counters;
	struct memory_group memory;
	u64 ip;
	u64 transaction;
	u64 tsc;
};

struct adaptive_record {
	u16 groups[3];
	u16 size;
	u64 ip;
	u64 counters;
	u64 tsc;
	u64 rest[]; /* the memory group and a word about transactions, then the branches */
};

struct pmuscope_pebs {
	struct store *store;
	struct page *pages; /* NULL where the store is borrowed */
	u32 area_size;
	u32 record_size;
	u32 branch_words; /* into `rest` */
	u64 enable;
	u64 ns_per_tick; /* with 32 bits of fraction */
};

bool pmuscope_pebs_forbidden;

void pmuscope_pebs_probe(struct pmuscope_caps *caps, u64 capabilities)
{
	u8 format = capabilities >> 8 & 15;
	bool adaptive = capabilities & BIT(14);

	/* Where perf cannot be shut out, it would drain our records as its own. */
	if (!boot_cpu_has(X86_FEATURE_DS) || !boot_cpu_has(X86_FEATURE_DTES64) || caps->shared ||
	    msr_read(MISC_ENABLE) & MISC_NO_PEBS || format < 2 || format > 6 ||
	    (format >= 4 && !adaptive) || !msr_exists(PEBS_ENABLE))
		return;
	/* A hypervisor may drop what is written. While the register is zero, nobody uses it. */
	if (!msr_read(DEBUG_STORE) && !msr_holds(DEBUG_STORE, PAGE_OFFSET))
		return;
	caps->pebs_format = format;
	caps->precise =
		caps->slots & (format >= 4 ? GENMASK(PMUSCOPE_SLOT_IBS - 1, 0) : GENMASK(3, 0));
}

int pmuscope_pebs_create(struct pmuscope_cpu *cpu)
{
	int node = cpu_to_node(cpu->number);
	struct pmuscope_pebs *pebs = kzalloc_node(max_t(size_t, sizeof(*pebs), L1_CACHE_BYTES),
						  GFP_KERNEL_ACCOUNT, node);

	cpu->pebs = pebs;
	if (!pebs)
		return -ENOMEM;
	pebs->ns_per_tick = div_u64((u64)NSEC_PER_MSEC << 32, tsc_khz);
	/*
	 * Records go through the current page tables, and with KPTI those of user mode map next to
	 * nothing of ours. They do map perf's own page, which is idle while perf is shut out.
	 */
	if (boot_cpu_has(X86_FEATURE_PTI)) {
		pebs->store = (void *)&get_cpu_entry_area(cpu->number)->cpu_debug_store;
		pebs->area_size = PAGE_SIZE;
		return 0;
	}
	pebs->pages = alloc_pages_node(node, GFP_KERNEL_ACCOUNT, AREA_ORDER);
	if (!pebs->pages)
		return -ENOMEM;
	pebs->store = page_address(pebs->pages);
	pebs->area_size = PAGE_SIZE << AREA_ORDER;
	return 0;
}

void pmuscope_pebs_destroy(struct pmuscope_cpu *cpu)
{
	if (cpu->pebs && cpu->pebs->pages)
		__free_pages(cpu->pebs->pages, AREA_ORDER);
	kfree(cpu->pebs);
}

static void choose_groups(struct pmuscope_cpu *cpu)
{
	struct pmuscope_pebs *pebs = cpu->pebs;
	u64 groups = 0;
	u32 words = 0;

	if (cpu->config->fields & PMUSCOPE_FIELD_MEMORY) {
		groups |= DATA_MEMORY;
		words += 4;
	}
	if (cpu->plan->precise_lbr) {
		groups |= DATA_BRANCHES | (u64)(cpu->caps.branch_depth - 1)
						  << DATA_BRANCH_COUNT_SHIFT;
		pebs->branch_words = words;
		words += 3 * cpu->caps.branch_depth;
	}
	pebs->record_size = sizeof(struct adaptive_record) + words * sizeof(u64);
	pmuscope_cpu_borrow(cpu, PEBS_DATA_CONFIG);
	msr_write(PEBS_DATA_CONFIG, groups);
}

/* Whatever is not in the record describes the interrupt, so that must come with each one. */
static bool can_batch(const struct pmuscope_cpu *cpu)
{
	return cpu->caps.pebs_format >= 3 && !(cpu->config->fields & PMUSCOPE_FIELD_CALLCHAIN) &&
	       (!cpu->plan->precise_lbr || cpu->caps.pebs_format >= 4);
}

void pmuscope_pebs_enter(struct pmuscope_cpu *cpu)
{
	struct pmuscope_pebs *pebs = cpu->pebs;
	struct store *store = pebs->store;
	/* Each counter may add a record between the threshold and its interrupt. */
	u32 room, spare = hweight32(cpu->plan->slots & cpu->caps.precise);

	cpu->withheld = READ_ONCE(pmuscope_pebs_forbidden) ? WITHHELD : 0;
	pebs->record_size = cpu->caps.pebs_format == 2 ? offsetof(struct fixed_record, tsc)
						       : sizeof(struct fixed_record);
	if (cpu->caps.pebs_format >= 4)
		choose_groups(cpu);
	room = (pebs->area_size - BUFFER_OFFSET) / pebs->record_size;
	*store = (struct store){ .base = (u64)store + BUFFER_OFFSET };
	store->index = store->base;
	store->limit = store->base + room * pebs->record_size;
	store->threshold = store->base +
			   (can_batch(cpu) && room > spare ? room - spare : 1) * pebs->record_size;
	pmuscope_cpu_borrow(cpu, PEBS_ENABLE);
	pmuscope_cpu_borrow(cpu, DEBUG_STORE);
	msr_write(DEBUG_STORE, (u64)store);
}

/* With KPTI, a CPU open to Meltdown lets user mode read this page. */
void pmuscope_pebs_leave(struct pmuscope_cpu *cpu)
{
	if (!cpu->pebs->pages)
		memset(cpu->pebs->store, 0, cpu->pebs->area_size);
}

static void write_enable(struct pmuscope_cpu *cpu)
{
	msr_write(PEBS_ENABLE, cpu->withheld ? 0 : cpu->pebs->enable);
}

static u64 enable_bits(const struct pmuscope_cpu *cpu, const struct pmuscope_event *event)
{
	bool latency = event->extra_msr == PEBS_LOAD_LATENCY && cpu->caps.version < 5;

	return event->bits | (latency ? event->bits << 32 : 0);
}

static void set_reload(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	u32 slot = counter->event->slot, first_fixed = cpu->caps.pebs_format == 4 ? 8 : 32;

	if (slot >= PMUSCOPE_SLOT_FIXED)
		slot += first_fixed - PMUSCOPE_SLOT_FIXED;
	counter->reload = pmuscope_period_now(cpu, counter);
	WRITE_ONCE(cpu->pebs->store->reload[slot], -(u64)counter->reload & counter->event->width);
}

void pmuscope_pebs_update_periods(struct pmuscope_cpu *cpu)
{
	for_each_bit(bit, cpu->precise)
		set_reload(cpu, cpu->slots[pmuscope_pmu_slot(bit)]);
}

void pmuscope_pebs_select(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	set_reload(cpu, counter);
	cpu->precise |= counter->event->bits;
	cpu->pebs->enable |= enable_bits(cpu, counter->event);
	if (cpu->withheld)
		cpu->withheld |= counter->event->bits;
	write_enable(cpu);
}

void pmuscope_pebs_deselect(struct pmuscope_cpu *cpu, struct pmuscope_counter *counter)
{
	cpu->precise &= ~counter->event->bits;
	cpu->pebs->enable &= ~enable_bits(cpu, counter->event);
	write_enable(cpu);
}

static __always_inline void read_memory(struct pmuscope_sample *sample,
					const struct pmuscope_event *event,
					const struct memory_group *memory)
{
	/* From Golden Cove the instruction's latency is in bits 15:0 and the cache's in 47:32. */
	u64 cache = memory->latency >> 32 & 0xffff;

	sample->address = memory->address;
	sample->latency = cache ? cache | (memory->latency & 0xffff) << 32 : (u32)memory->latency;
	sample->source = event->sources[memory->source & event->source_mask];
}

static __always_inline void deliver(struct pmuscope_cpu *cpu, u64 counters,
				    struct pmuscope_sample *sample,
				    const struct memory_group *memory)
{
	for_each_bit(bit, counters & cpu->precise) {
		struct pmuscope_counter *counter = cpu->slots[pmuscope_pmu_slot(bit)];

		if (memory)
			read_memory(sample, counter->event, memory);
		if (likely(pmuscope_sample_wanted(counter->event, sample->ip)))
			pmuscope_sample_write(cpu, counter, sample);
		else
			pmuscope_ring_tally(cpu->ring, skidded, 1);
		counter->offset += counter->reload;
		counter->weight = counter->reload;
	}
}

void pmuscope_pebs_drain(struct pmuscope_cpu *cpu, struct pt_regs *regs)
{
	struct pmuscope_pebs *pebs = cpu->pebs;
	struct store *store = pebs->store;
	const void *at = (void *)store + BUFFER_OFFSET;
	const void *end =
		(void *)store + min_t(u64, READ_ONCE(store->index) - (u64)store, pebs->area_size);
	bool memory = cpu->config->fields & PMUSCOPE_FIELD_MEMORY;
	struct pmuscope_sample sample = { .exact = true, .regs = regs };
	u8 format = cpu->caps.pebs_format;
	u64 now_ns, now;

	if (at >= end)
		return;
	now_ns = ktime_get_mono_fast_ns();
	now = rdtsc();
	if (cpu->plan->precise_lbr)
		sample.branches = format >= 4 ? pmuscope_intel_lbr_read_copy : cpu->caps.lbr->read;
	for (; at + pebs->record_size <= end; at += pebs->record_size) {
		const struct adaptive_record *adaptive = at;
		const struct fixed_record *fixed = at;
		u64 tsc = format >= 4 ? adaptive->tsc : format == 3 ? fixed->tsc : now;

		sample.time_ns =
			now_ns - mul_u64_u64_shr(now - min(tsc, now), pebs->ns_per_tick, 32);
		if (format < 4) {
			sample.ip = fixed->ip;
			/* Format 2 may leave the field empty, but then there is only one counter.
			 */
			deliver(cpu, format == 2 ? cpu->precise : fixed->counters, &sample,
				memory ? &fixed->memory : NULL);
			continue;
		}
		/* No other size can be ours, and nothing behind it can be trusted. */
		if (unlikely(adaptive->size != pebs->record_size)) {
			pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_DISTURBED);
			break;
		}
		sample.ip = adaptive->ip;
		sample.branch_data = adaptive->rest + pebs->branch_words;
		deliver(cpu, adaptive->counters, &sample,
			memory ? (const void *)adaptive->rest : NULL);
	}
	WRITE_ONCE(store->index, (u64)store + BUFFER_OFFSET);
	pmuscope_pebs_update_periods(cpu);
}

void pmuscope_pebs_switch(struct pmuscope_cpu *cpu)
{
	struct store *store = cpu->pebs->store;

	/* Records name no task, and pausing drains them. */
	if (cpu->withheld || READ_ONCE(store->index) != store->base)
		pmuscope_cpu_pause(cpu);
	if (cpu->withheld && !READ_ONCE(pmuscope_pebs_forbidden)) {
		cpu->withheld = 0;
		write_enable(cpu);
	}
}

void pmuscope_pebs_withhold(struct pmuscope_cpu *cpu)
{
	bool running;

	if (cpu->withheld || !cpu->plan->precise)
		return;
	running = pmuscope_cpu_pause(cpu);
	cpu->withheld = cpu->precise | WITHHELD;
	write_enable(cpu);
	if (running)
		pmuscope_cpu_flag(cpu, PMUSCOPE_STATE_GUEST);
	pmuscope_cpu_resume(cpu, running);
}
