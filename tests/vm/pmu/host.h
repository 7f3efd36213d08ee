// SPDX-License-Identifier: GPL-2.0-only
/* What the model needs from the emulator. qemu.c provides it, and so do the unit tests. */
#pragma once

#include "bits.h"

#define LVT_MASKED FLAG(16)

struct registers {
	u64 general[16]; /* in encoding order: ax, cx, dx, bx, sp, bp, si, di, r8... */
	u64 flags;
	u64 xmm[16][2];
};

/* The local APIC's performance-counter entry. */
u32 *host_performance_lvt(unsigned int cpu);
/* Sends the interrupt that an LVT entry describes. */
void host_interrupt(unsigned int cpu, u32 lvt);
void host_registers(unsigned int cpu, struct registers *registers);
/* Copies to or from guest memory through the CPU's current page tables; false if unmapped. */
bool host_copy(unsigned int cpu, u64 address, void *data, size_t size, bool write);
/* Ends the run as a failure, where silicon would hang or corrupt memory. */
void host_fatal(const char *what, u64 value);
