// SPDX-License-Identifier: GPL-2.0-only
/* The model as the emulator sees it. Everything is called from one thread. */
#pragma once

#include "cpu.h"
#include "port.h"

/* Takes config_parse()'s words. */
bool machine_init(const char *words);
struct cpu *machine_cpu(unsigned int index);
bool machine_booted(void);
/* Until the guest has booted, each block only takes a little time, through this. */
void machine_skim(struct cpu *cpu);

/* Whether the block's memory accesses go unmodelled. */
static inline bool machine_hurries(const struct block *block)
{
	return has_quirk(QUIRK_SWIFT_KERNEL) && !block->user;
}

/* Retires the rest of a block that has run to its end and gone on to next_ip. */
void machine_finish(struct cpu *cpu, struct run *run, u64 next_ip, bool to_user);
/* The same by a short cut, if the block hurries and nothing watches it. Returns whether it did. */
bool machine_hurry(struct cpu *cpu, struct run *run, const struct block *next);
/* Retires the instructions before ip, in a block that has got no further. */
void machine_advance(struct cpu *cpu, struct run *run, u64 ip);
/*
 * Interrupts arrive only between blocks. To put one inside this block, the emulator must run no
 * more instructions of it than this returns; 0 means all.
 */
unsigned int machine_limit(const struct cpu *cpu, const struct block *block);
/* An interrupt or exception is being taken at ip; later, its handler starts. */
void machine_interrupt(struct cpu *cpu, u64 ip, bool fault);
void machine_enter_handler(struct cpu *cpu, u64 handler);
void machine_halt(struct cpu *cpu);

enum msr_result machine_msr(struct cpu *cpu, struct msr *msr);
bool machine_rdpmc(struct cpu *cpu, u32 index, u64 *value);
/* Changes the emulator's own answer for a leaf. */
void machine_cpuid(const struct cpu *cpu, struct cpuid_leaf *leaf, u32 subleaf);
u64 machine_port(enum port_request request, u32 argument);
