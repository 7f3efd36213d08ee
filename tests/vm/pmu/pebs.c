// SPDX-License-Identifier: GPL-2.0-only
/* Intel's precise samples, formats 2 to 6, written to the DS area through the page tables. */
#include "clock.h"
#include "host.h"
#include "intel.h"

#include <string.h>

#define GROUP_MEMORY FLAG(0)
#define GROUP_REGISTERS FLAG(1)
#define GROUP_XMM FLAG(2)
#define GROUP_LBR FLAG(3)

/* Offsets in the DS area. */
#define DS_INDEX 0x28
#define DS_RELOAD 0x40

struct buffer {
	u64 index;
	u64 maximum;
	u64 threshold;
};

struct record {
	unsigned int count;
	u64 words[4 + 4 + 18 + 32 + 3 * MAX_LBR_DEPTH];
};

static unsigned int format(void)
{
	return BITS_OF(config.part.capabilities, 8, 4);
}

enum msr_result pebs_access(struct cpu *cpu, struct msr *msr)
{
	struct intel_registers *intel = &cpu->intel;
	u64 counters = format() < 4 ? 0xf0000000f
				    : LOW_BITS(cpu->design->counters) |
					      LOW_BITS(cpu->design->fixed_counters) << 32;
	enum msr_result result;

	switch (msr->index) {
	case 0x3f1:
		return msr_plain(msr, &intel->pebs_enable, counters);
	case 0x3f2:
		return format() < 4 ? MSR_UNKNOWN : msr_plain(msr, &intel->pebs_config, 0xff00000f);
	case 0x3f6:
		result = msr_plain(msr, &intel->load_latency, 0xffff);
		cpu->core.slow_load = intel->load_latency;
		return result;
	case 0x3f7:
		return cpu->design->frontend_bits
			       ? msr_plain(msr, &intel->frontend, cpu->design->frontend_bits)
			       : MSR_UNKNOWN;
	case 0x600:
		return msr->write && !canonical(msr->value)
			       ? MSR_FAULT
			       : msr_plain(msr, &intel->ds_area, UINT64_MAX);
	default:
		return MSR_UNKNOWN;
	}
}

bool pebs_armed(const struct cpu *cpu, unsigned int counter)
{
	u64 enable = cpu->intel.pebs_enable;
	unsigned int code;

	if (!(enable & global_bits(FLAG(counter))))
		return false;
	if (format() >= 4)
		return true;
	/* Before Ice Lake, only events counted at retirement are precise, on general counters. */
	code = counter < FIXED_COUNTER ? BITS_OF(cpu->select[counter], 0, 8) : 0;
	if (code == 0xcd)
		return enable & FLAG(32 + counter);
	return within(code, 0xc0, 0x14);
}

static void put(struct record *record, u64 word)
{
	record->words[record->count++] = word;
}

/* Whether one of the counters counts stores, or counts no loads and met only a store. */
static bool wants_store(const struct cpu *cpu, u32 counters, const struct op *op)
{
	const struct formula *formula = &cpu->counters.all[__builtin_ctz(counters)].formula;
	unsigned int signal = formula->terms[0].signal;

	return (op->flags & OP_STORE) && (!(op->flags & OP_LOAD) || signal == SIG_STORE_WALKS ||
					  within(signal, SIG_STORES, LEVELS));
}

static u64 data_source(const struct cpu *cpu, const struct op *op, const struct access *access)
{
	const struct data_sources *sources = cpu->design->sources;

	/* Before Golden Cove, a store says only whether it hit L1. */
	if (access == &cpu->core.store && !cpu->design->split_latency)
		return access->lookup.level == LEVEL_L1;
	return sources->codes[access->lookup.level] |
	       (access->lookup.page_walk ? FLAG(sources->page_walk_bit) : 0) |
	       (op->flags & OP_LOCKED ? FLAG(sources->locked_bit) : 0);
}

/* Address, source and latency. */
static void put_memory(struct record *record, const struct cpu *cpu, u32 counters,
		       const struct op *op)
{
	const struct access *access =
		wants_store(cpu, counters, op) ? &cpu->core.store : &cpu->core.load;
	bool touches = op->flags & (OP_LOAD | OP_STORE);
	u64 latency = access->latency;

	if (cpu->design->split_latency)
		latency = (latency + pipeline_delay(&cpu->core, op)) | latency << 32;
	else if (access == &cpu->core.store)
		latency = 0;
	put(record, touches ? access->virtual : 0);
	put(record, touches ? data_source(cpu, op, access) : 0);
	put(record, touches ? latency : 0);
}

static void put_registers(struct record *record, const struct registers *registers, u64 ip)
{
	static const u8 fixed_order[8] = { 0, 3, 1, 2, 6, 7, 5, 4 };

	put(record, registers->flags);
	put(record, ip);
	for (unsigned int i = 0; i < 16; i++)
		put(record, registers->general[format() < 4 && i < 8 ? fixed_order[i] : i]);
}

static void build_fixed(struct record *record, struct cpu *cpu, u32 counters,
			const struct retired *cause)
{
	struct registers registers;

	host_registers(cpu->index, &registers);
	put_registers(record, &registers, cause->next_ip);
	put(record, global_bits(counters) | (format() < 3 ? cpu->status : 0));
	put_memory(record, cpu, counters, cause->op);
	put(record, cause->ip);
	put(record, 0); /* transaction information */
	if (format() == 3)
		put(record, clock_tsc());
}

static bool adaptive(const struct cpu *cpu, u32 counters)
{
	for_each_bit(index, counters) {
		if (index < FIXED_COUNTER
			    ? cpu->select[index] & FLAG(34)
			    : cpu->intel.fixed_control & FLAG(32 + 4 * (index - FIXED_COUNTER)))
			return true;
	}
	return false;
}

static void put_branches(struct record *record, struct lbr *lbr, unsigned int count)
{
	for (unsigned int age = 0; age < smaller(count, lbr->depth); age++) {
		put(record, lbr_entry(lbr, age)->from);
		put(record, lbr_entry(lbr, age)->to);
		put(record, lbr_entry(lbr, age)->info);
	}
}

static void build_adaptive(struct record *record, struct cpu *cpu, u32 counters,
			   const struct retired *cause)
{
	u64 groups = adaptive(cpu, counters) ? cpu->intel.pebs_config : 0;
	struct registers registers;

	host_registers(cpu->index, &registers);
	put(record, groups);
	put(record, cause->ip);
	put(record, global_bits(counters));
	put(record, clock_tsc());
	if (groups & GROUP_MEMORY) {
		put_memory(record, cpu, counters, cause->op);
		put(record, 0);
	}
	if (groups & GROUP_REGISTERS)
		put_registers(record, &registers, cause->next_ip);
	for (unsigned int i = 0; (groups & GROUP_XMM) && i < 32; i++)
		put(record, registers.xmm[i / 2][i % 2]);
	if (groups & GROUP_LBR)
		put_branches(record, &cpu->lbr, BITS_OF(groups, 24, 8) + 1);
	record->words[0] |= (u64)record->count * sizeof(u64) << 48;
}

static bool copy(const struct cpu *cpu, u64 address, void *data, size_t size, bool write)
{
	if (host_copy(cpu->index, address, data, size, write))
		return true;
	host_fatal("PEBS touched memory that the current page tables do not map, at", address);
	return false;
}

/* One instruction can take many cycles, so what it added past the overflow is kept. */
static void reload(struct cpu *cpu, unsigned int index)
{
	struct counter *counter = &cpu->counters.all[index];
	unsigned int first_fixed = format() < 5 ? 8 : 32;
	unsigned int slot = index < FIXED_COUNTER ? index : first_fixed + index - FIXED_COUNTER;
	u64 value = 0;

	copy(cpu, cpu->intel.ds_area + DS_RELOAD + slot * sizeof(u64), &value, sizeof(value),
	     false);
	value &= COUNTER_MASK;
	counter->value = value + counter->value % (FLAG(COUNTER_BITS) - value);
}

bool pebs_record(struct cpu *cpu, u32 counters, const struct retired *cause)
{
	u64 header = cpu->intel.ds_area + DS_INDEX;
	struct record record = { 0 };
	struct buffer buffer;
	size_t size;

	if (!copy(cpu, header, &buffer, sizeof(buffer), false))
		return false;
	if (format() < 4)
		build_fixed(&record, cpu, counters, cause);
	else
		build_adaptive(&record, cpu, counters, cause);
	size = record.count * sizeof(u64);
	if (buffer.index + size > buffer.maximum ||
	    !copy(cpu, buffer.index, record.words, size, true))
		return false;
	buffer.index += size;
	copy(cpu, header, &buffer.index, sizeof(buffer.index), true);
	for_each_bit(index, counters)
		reload(cpu, index);
	if (buffer.index >= buffer.threshold) {
		cpu->status |= STATUS_PEBS;
		cpu_raise(cpu, &cpu->pmi);
	}
	return true;
}
