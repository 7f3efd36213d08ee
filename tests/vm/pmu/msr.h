// SPDX-License-Identifier: GPL-2.0-only
/* One RDMSR or WRMSR, and the ways a register answers it. */
#pragma once

#include "bits.h"

struct msr {
	u32 index;
	bool write;
	u64 value;
};

enum msr_result {
	MSR_UNKNOWN,
	MSR_DONE,
	MSR_FAULT
};

/* A register that keeps what is written, and faults on any bit outside valid. */
static inline enum msr_result msr_plain(struct msr *msr, u64 *reg, u64 valid)
{
	if (!msr->write)
		msr->value = *reg;
	else if (msr->value & ~valid)
		return MSR_FAULT;
	else
		*reg = msr->value;
	return MSR_DONE;
}

static inline enum msr_result msr_read_only(struct msr *msr, u64 value)
{
	if (msr->write)
		return MSR_FAULT;
	msr->value = value;
	return MSR_DONE;
}

/* A register that reads as zero, and sets or clears in another the bits written to it. */
static inline enum msr_result msr_change_bits(struct msr *msr, u64 *reg, u64 valid, bool set)
{
	u64 bits = 0;
	enum msr_result result = msr_plain(msr, &bits, valid);

	*reg = set ? *reg | bits : *reg & ~bits;
	return result;
}
