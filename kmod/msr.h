/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Register access that never oopses: hypervisors advertise registers that they lack. The kernel's
 * own accessors change names between releases, and are slower.
 */
#ifndef PMUSCOPE_MSR_H
#define PMUSCOPE_MSR_H

#include <asm/asm.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/types.h>

#define DEBUGCTL 0x1d9
#define DEBUGCTL_LBR BIT_ULL(0)
#define DEBUGCTL_FREEZE_LBR BIT_ULL(11)

static __always_inline bool msr_try_read(u32 msr, u64 *value)
{
	u64 low = 0, high = 0;
	bool done = false;

	asm volatile("1: rdmsr; movb $1, %[done]\n2:" _ASM_EXTABLE(1b, 2b)
		     : "+a"(low), "+d"(high), [done] "+q"(done)
		     : "c"(msr));
	*value = high << 32 | low;
	return done;
}

static __always_inline bool msr_try_write(u32 msr, u64 value)
{
	bool done = false;

	asm volatile("1: wrmsr; movb $1, %[done]\n2:" _ASM_EXTABLE(1b, 2b)
		     : [done] "+q"(done)
		     : "c"(msr), "a"(lower_32_bits(value)), "d"(upper_32_bits(value))
		     : "memory");
	return done;
}

/* A register that faults reads as zero. These two are for the NMI, and ignore the outcome. */
static __always_inline u64 msr_read(u32 msr)
{
	u64 low, high;

	/* clang-format off */
	asm volatile("1: rdmsr\n2:" _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_RDMSR_SAFE, %%ecx)
		     : "=a"(low), "=d"(high), "+c"(msr));
	/* clang-format on */
	return high << 32 | low;
}

static __always_inline void msr_write(u32 msr, u64 value)
{
	asm volatile("1: wrmsr\n2:" _ASM_EXTABLE(1b, 2b)
		     :
		     : "c"(msr), "a"(lower_32_bits(value)), "d"(upper_32_bits(value))
		     : "memory");
}

static inline bool msr_exists(u32 msr)
{
	u64 value;

	return msr_try_read(msr, &value);
}

/* For registers that the rest of the kernel changes too. */
static inline void msr_change(u32 msr, u64 mask, u64 bits)
{
	msr_write(msr, (msr_read(msr) & ~mask) | bits);
}

/* Whether the register takes the value and gives it back. Leaves it as it was. */
static inline bool msr_holds(u32 msr, u64 value)
{
	u64 before;
	bool holds;

	if (!msr_try_read(msr, &before))
		return false;
	holds = msr_try_write(msr, value) && msr_read(msr) == value;
	msr_write(msr, before);
	return holds;
}

static __always_inline u64 pmc_read(u32 index)
{
	u64 low = 0, high = 0;

	asm volatile("1: rdpmc\n2:" _ASM_EXTABLE(1b, 2b) : "+a"(low), "+d"(high) : "c"(index));
	return high << 32 | low;
}

#endif
