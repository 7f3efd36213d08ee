// SPDX-License-Identifier: GPL-2.0-only
/* Records branches in each of the four formats, and serves their registers. */
#include "lbr.h"

#include "parts.h"

#include <string.h>

#define SUPPRESS_KERNEL FLAG(0)
#define SUPPRESS_USER FLAG(1)
#define SUPPRESS_KIND(kind) FLAG(2 + (kind))
#define CALL_STACK FLAG(9)

#define MISPREDICTED FLAG(63)
#define CYCLES_VALID FLAG(60)
#define AMD_VALID FLAG(63)
#define AMD_SPECULATIVE FLAG(62)
#define AMD_ADDRESS LOW_BITS(58)

/* Architectural LBR's enable bit and type code for each enum branch_kind. */
static const struct {
	u8 enable_bit, type;
} architectural[] = { { 16, 0 }, { 19, 4 }, { 20, 3 }, { 21, 5 }, { 18, 1 }, { 17, 2 }, { 22, 8 } };

struct lbr_entry *lbr_entry(struct lbr *lbr, unsigned int age)
{
	return &lbr->entries[(lbr->top - age) & (lbr->depth - 1)];
}

/* The privilege level that counts is the target's, so a kernel source can pass a user filter. */
static bool passes_filter(const struct lbr *lbr, const struct branch *branch)
{
	return !(lbr->suppressed & (SUPPRESS_KIND(branch->kind) |
				    (branch->to_user ? SUPPRESS_USER : SUPPRESS_KERNEL)));
}

static struct lbr_entry encode(const struct branch *branch, u64 cycles)
{
	u64 missed = branch->mispredicted ? MISPREDICTED : 0;
	struct lbr_entry entry = { branch->from, branch->to, missed | smaller(cycles, 0xffff) };

	switch (config.part.lbr) {
	case LBR_FLAGS_IN_FROM:
		entry.from = (entry.from & ~MISPREDICTED) | missed;
		break;
	case LBR_ARCHITECTURAL:
		entry.info |= CYCLES_VALID | (u64)architectural[branch->kind].type << 56;
		break;
	case LBR_AMD_V2:
		entry.from = ((entry.from - branch->fused_bytes) & AMD_ADDRESS) | missed;
		entry.to = (entry.to & AMD_ADDRESS) | AMD_VALID | AMD_SPECULATIVE;
		break;
	default:
		break;
	}
	return entry;
}

static void move_top(struct lbr *lbr, int step)
{
	lbr->top = (lbr->top + step) & (lbr->depth - 1);
}

void lbr_record(struct lbr *lbr, const struct branch *branch, u64 cycle)
{
	if (!passes_filter(lbr, branch))
		return;
	if (lbr->suppressed & CALL_STACK) {
		if (branch->kind == BRANCH_RETURN) {
			*lbr_entry(lbr, 0) = (struct lbr_entry){ 0 };
			move_top(lbr, -1);
			return;
		}
		if (branch->to == branch->fall_through)
			return;
	}
	move_top(lbr, 1);
	*lbr_entry(lbr, 0) = encode(branch, cycle - lbr->last_cycle);
	lbr->last_cycle = cycle;
}

void lbr_record_wrong_path(struct lbr *lbr, const struct branch *branch)
{
	if (config.part.lbr != LBR_AMD_V2 || !passes_filter(lbr, branch))
		return;
	lbr_record(lbr, branch, 0);
	lbr_entry(lbr, 0)->to &= ~AMD_VALID;
}

/* An address register faults unless the address, below any flags, is canonical. */
static enum msr_result address_register(struct msr *msr, u64 *reg, u64 flags)
{
	if (msr->write && !canonical(msr->value | flags) && !canonical(msr->value & ~flags))
		return MSR_FAULT;
	return msr_plain(msr, reg, UINT64_MAX);
}

static enum msr_result access_legacy(struct lbr *lbr, struct msr *msr)
{
	bool has_info = config.part.lbr == LBR_INFO;
	struct lbr_entry *entry = &lbr->entries[msr->index % MAX_LBR_DEPTH];

	if (msr->index == 0x1c8)
		return msr_plain(msr, &lbr->suppressed, LOW_BITS(10));
	if (msr->index == 0x1c9)
		return msr_plain(msr, &lbr->top, lbr->depth - 1);
	if (within(msr->index, 0x680, lbr->depth))
		return address_register(msr, &entry->from, has_info ? 0 : MISPREDICTED);
	if (within(msr->index, 0x6c0, lbr->depth))
		return address_register(msr, &entry->to, 0);
	if (within(msr->index, 0xdc0, lbr->depth) && has_info)
		return msr_plain(msr, &entry->info, 7ULL << 61 | 0xffff);
	return MSR_UNKNOWN;
}

static enum msr_result access_control(struct lbr *lbr, struct msr *msr)
{
	enum msr_result result = msr_plain(msr, &lbr->control, 0x7f000f);

	lbr->suppressed = (~lbr->control >> 1 & 3) | (lbr->control & FLAG(3) ? CALL_STACK : 0);
	for (size_t kind = 0; kind < COUNT_OF(architectural); kind++) {
		if (!(lbr->control & FLAG(architectural[kind].enable_bit)))
			lbr->suppressed |= SUPPRESS_KIND(kind);
	}
	return result;
}

static enum msr_result access_architectural(struct lbr *lbr, struct msr *msr)
{
	struct lbr_entry *entry = lbr_entry(lbr, msr->index % MAX_LBR_DEPTH);

	if (msr->index == 0x14ce)
		return access_control(lbr, msr);
	if (msr->index == 0x14cf) {
		if (msr->write && msr->value != 8 && msr->value != 16 && msr->value != 32)
			return MSR_FAULT;
		if (msr->write)
			memset(lbr->entries, 0, sizeof(lbr->entries));
		return msr_plain(msr, &lbr->depth, UINT64_MAX);
	}
	if (within(msr->index, 0x1500, lbr->depth))
		return address_register(msr, &entry->from, 0);
	if (within(msr->index, 0x1600, lbr->depth))
		return address_register(msr, &entry->to, 0);
	if (within(msr->index, 0x1200, lbr->depth))
		return msr_plain(msr, &entry->info, 0xffULL << 56 | 0xffff);
	return MSR_UNKNOWN;
}

static enum msr_result access_amd(struct lbr *lbr, struct msr *msr)
{
	struct lbr_entry *entry = lbr_entry(lbr, msr->index / 2 % lbr->depth);

	if (msr->index == 0xc000010e)
		return msr_plain(msr, &lbr->suppressed, LOW_BITS(9));
	if (msr->index == 0xc000010f)
		return msr_plain(msr, &lbr->control, FLAG(6));
	if (within(msr->index, 0xc0010300, 2 * lbr->depth))
		return msr_plain(msr, msr->index % 2 ? &entry->to : &entry->from, UINT64_MAX);
	return MSR_UNKNOWN;
}

enum msr_result lbr_access(struct lbr *lbr, struct msr *msr)
{
	switch (config.part.lbr) {
	case LBR_NONE:
		return MSR_UNKNOWN;
	case LBR_ARCHITECTURAL:
		return access_architectural(lbr, msr);
	case LBR_AMD_V2:
		return access_amd(lbr, msr);
	default:
		return access_legacy(lbr, msr);
	}
}
