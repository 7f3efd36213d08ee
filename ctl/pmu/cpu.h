// SPDX-License-Identifier: GPL-2.0-only
// Which CPU this is and what its PMU offers, from CPUID alone.
#pragma once

#include "pmu/plan.h"

enum cpu_vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD,
};

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

typedef struct cpuid cpuid_reader(void *context, uint32_t leaf, uint32_t subleaf);

// One kind of core.
struct cpu {
	enum cpu_vendor vendor;
	uint32_t family, model, stepping;
	bool hybrid;
	bool hypervisor;
	uint32_t absent_events;	     // Intel: a bit for each architectural event that it lacks
	char name[64];		     // "Alder Lake", or "Intel family 6 model 0x2a"
	const struct part *part;     // its row in the table of CPUs; never NULL
	const struct design *design; // the events and formulas of this kind of core; never NULL
	const char *no_pmu;	     // why nothing can be counted, or NULL
	const char *limited;	     // why there are only architectural and raw events, or NULL
	struct pmu_core core;	     // what CPUID promises; the module has the last word
};

struct machine {
	struct cpu kinds[PMUSCOPE_MAX_CORES];
	size_t kind_count;
	char name[128]; // "Skylake", "Alder Lake (Golden Cove + Gracemont)"
};

void cpu_identify(struct cpu *cpu, cpuid_reader *read, void *context);
// The core that the caller runs on.
void cpu_identify_current(struct cpu *cpu);
// Another CPU of this machine. Fails if the caller may not run there.
int cpu_identify_number(struct cpu *cpu, int number);
// Every kind of core in this machine, with its CPUs.
void machine_identify(struct machine *machine);
// A typical machine of a product's name, in any case and spacing: "zen4", "Alder Lake".
int machine_imagine(struct machine *machine, const char *name, struct error *error);
// Gives the CPU the counters that its design typically has, whatever CPUID said.
void cpu_imagine_counters(struct cpu *cpu);
// The design of the cores whose CPUID leaf 0x1a reads `kind`, in a machine that holds `cpu`.
const struct design *cpu_design(const struct cpu *cpu, uint32_t kind);
// "P" or "E" for a pmu_core's kind, and "" for any other.
const char *cpu_kind_letter(uint32_t kind);
