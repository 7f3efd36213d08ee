// SPDX-License-Identifier: GPL-2.0-only
/* Set-associative caches with LRU replacement, a stream prefetcher and a TLB. */
#include "cache.h"

#define WAYS 8
#define L1_SETS 64   /* 32 KiB */
#define L2_SETS 512  /* 256 KiB */
#define L3_SETS 4096 /* 2 MiB */
#define TLB_ENTRIES 2048
#define STREAMS 16
#define PAGE_LINES 64

/* A private cache's entry is a line number and this flag, newest first; 0 is empty. */
#define WRITABLE (1U << 31)

struct private_caches {
	u32 data[L1_SETS][WAYS];
	u32 code[L1_SETS][WAYS];
	u32 l2[L2_SETS][WAYS];
	u32 pages[TLB_ENTRIES];
	u32 streams[STREAMS];
};

struct shared_line {
	u32 line;
	u32 holders;
	bool owned; /* its only holder may have written it */
	bool dirty;
};

struct traffic cache_traffic[L3_SLICES];
static struct private_caches cores[MAX_CPUS];
static struct shared_line l3[L3_SETS][WAYS];

static u32 *find(u32 *set, u32 line)
{
	for (unsigned int way = 0; way < WAYS; way++) {
		if ((set[way] & ~WRITABLE) == line)
			return &set[way];
	}
	return NULL;
}

/* Makes the line the set's newest, evicting the oldest if need be. Says whether it was there. */
static bool touch(u32 *set, u32 line)
{
	u32 moving = line;

	for (unsigned int way = 0; way < WAYS; way++) {
		u32 entry = set[way];

		set[way] = moving;
		if ((entry & ~WRITABLE) == line) {
			set[0] = entry;
			return true;
		}
		moving = entry;
	}
	return false;
}

/* Masks the line's entries in these cores' caches. Says whether any of them still had it. */
static bool snoop(u32 holders, u32 line, u32 keep)
{
	bool found = false;

	for_each_bit(cpu, holders) {
		u32 *copies[] = { find(cores[cpu].data[line % L1_SETS], line),
				  find(cores[cpu].l2[line % L2_SETS], line) };

		for (size_t i = 0; i < COUNT_OF(copies); i++) {
			if (copies[i]) {
				*copies[i] &= keep;
				found = true;
			}
		}
	}
	return found;
}

/* Brings the line to the front of its L3 set. Says whether it was there. */
static bool touch_shared(struct shared_line *set, u32 line)
{
	struct shared_line entry = { .line = line };
	unsigned int way = 0;
	bool hit;

	while (way < WAYS - 1 && set[way].line != line)
		way++;
	hit = set[way].line == line;
	if (hit) {
		entry = set[way];
	} else {
		snoop(set[way].holders, set[way].line, 0);
		cache_traffic[line % L3_SLICES].dram_reads++;
		cache_traffic[line % L3_SLICES].dram_writes += set[way].dirty;
	}
	for (; way; way--)
		set[way] = set[way - 1];
	set[0] = entry;
	return hit;
}

static enum level ask_shared(unsigned int cpu, u32 line, bool write)
{
	struct shared_line *entry = l3[line % L3_SETS];
	enum level level = touch_shared(entry, line) ? LEVEL_L3 : LEVEL_DRAM;
	u32 others = entry->holders & ~FLAG(cpu);

	if (snoop(others, line, write ? 0 : ~WRITABLE))
		level = entry->owned ? LEVEL_MODIFIED : LEVEL_SHARED;
	entry->owned = write || (entry->owned && !others);
	entry->holders = FLAG(cpu) | (write ? 0 : others);
	entry->dirty |= write;
	return level;
}

static bool continues_stream(struct private_caches *core, u32 line)
{
	u32 *last = &core->streams[line / PAGE_LINES % STREAMS];
	bool adjacent = line == *last + 1 || line + 1 == *last;

	*last = line;
	return adjacent;
}

static bool walks_page(struct private_caches *core, u32 page)
{
	bool missed = core->pages[page % TLB_ENTRIES] != page;

	core->pages[page % TLB_ENTRIES] = page;
	return missed;
}

static struct lookup miss(unsigned int cpu, u32 line, bool write, bool in_l1)
{
	struct private_caches *core = &cores[cpu];
	struct lookup result = { .level = in_l1 ? LEVEL_L1 : LEVEL_L2 };
	bool held = in_l1 || touch(core->l2[line % L2_SETS], line);

	result.page_walk = !in_l1 && walks_page(core, line / PAGE_LINES);
	if (!held || write) {
		enum level level = ask_shared(cpu, line, write);

		/* Writing a line that nobody else holds needs no message. */
		if (!held || level != LEVEL_L3) {
			result.level = level;
			cache_traffic[line % L3_SLICES].lookups++;
		}
	}
	if (!held && continues_stream(core, line) && result.level == LEVEL_DRAM) {
		result.level = LEVEL_L2;
		result.prefetched = true;
	}
	if (write)
		core->data[line % L1_SETS][0] |= WRITABLE;
	return result;
}

bool cache_hits_newest(unsigned int cpu, u64 physical, bool write)
{
	u32 line = physical >> LINE_SHIFT;

	return (cores[cpu].data[line % L1_SETS][0] | (write ? 0 : WRITABLE)) == (line | WRITABLE);
}

struct lookup cache_access(unsigned int cpu, u64 physical, bool write)
{
	u32 line = physical >> LINE_SHIFT;
	u32 *set = cores[cpu].data[line % L1_SETS];
	bool in_l1 = touch(set, line);

	if (in_l1 && (!write || (set[0] & WRITABLE)))
		return (struct lookup){ .level = LEVEL_L1 };
	return miss(cpu, line, write, in_l1);
}

bool cache_fetch(unsigned int cpu, u64 line)
{
	u32 *set = cores[cpu].code[line % L1_SETS];
	u32 tag = line & ~WRITABLE;

	return set[0] == tag || touch(set, tag);
}
