// SPDX-License-Identifier: GPL-2.0-only
// Reads CPUID to tell which CPU this is and what its PMU offers.
#include "pmu/cpu.h"

#include <cpuid.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "pmu/design.h"

#define EXTENDED_LEAVES 0x80000000U

struct reader {
	cpuid_reader *read;
	void *context;
};

static uint32_t bits(uint32_t word, int low, int count)
{
	return word >> low & ((UINT64_C(1) << count) - 1);
}

static uint32_t first_bits(uint32_t count, uint32_t limit)
{
	return (1U << (count < limit ? count : limit)) - 1;
}

// Past the last leaf, Intel answers with another leaf's values.
static struct cpuid leaf(const struct reader *reader, uint32_t number, uint32_t subleaf)
{
	if (number > reader->read(reader->context, number & EXTENDED_LEAVES, 0).eax)
		return (struct cpuid){ 0 };
	return reader->read(reader->context, number, subleaf);
}

static void read_signature(struct cpu *cpu, const struct reader *reader)
{
	struct cpuid vendor = leaf(reader, 0, 0), version = leaf(reader, 1, 0);

	if (vendor.ebx == signature_INTEL_ebx)
		cpu->vendor = VENDOR_INTEL;
	else if (vendor.ebx == signature_AMD_ebx)
		cpu->vendor = VENDOR_AMD;
	cpu->family = bits(version.eax, 8, 4);
	if (cpu->family == 0xf)
		cpu->family += bits(version.eax, 20, 8);
	cpu->model = bits(version.eax, 16, 4) << 4 | bits(version.eax, 4, 4);
	cpu->stepping = bits(version.eax, 0, 4);
	cpu->hypervisor = bits(version.ecx, 31, 1);
}

static void read_intel_counters(struct cpu *cpu, const struct reader *reader)
{
	struct cpuid pmu = leaf(reader, 0xa, 0);
	uint32_t version = bits(pmu.eax, 0, 8);
	uint32_t general = first_bits(bits(pmu.eax, 8, 8), 16);
	uint32_t fixed = first_bits(bits(pmu.edx, 0, 5), 7) | (version >= 5 ? pmu.ecx : 0);

	if (version < 2)
		return;
	if (bits(leaf(reader, 7, 1).eax, 8, 1) && bits(leaf(reader, 0x23, 0).eax, 1, 1)) {
		general = leaf(reader, 0x23, 1).eax;
		fixed = leaf(reader, 0x23, 1).ebx;
	} else if (cpu->design->bit == GLC && general == 0x3f) {
		// Beside E-cores, these report only the counters that both kinds have.
		general = 0xff;
		fixed = 0xf;
	}
	cpu->core.slots = (general & GENERAL_SLOTS) | bits(fixed, 0, 7) << PMUSCOPE_SLOT_FIXED;
	if ((cpu->design->bit & ICL_ON) && (cpu->core.slots & FIXED_SLOT(3)))
		cpu->core.slots |= (cpu->design->bit == ICL ? 0xfU : 0xffU) << PMUSCOPE_SLOT_METRIC;
	if (version >= 3 && !bits(pmu.edx, 15, 1))
		cpu->core.features |= PMUSCOPE_FEATURE_ANY_THREAD;
	cpu->absent_events = pmu.ebx | ~first_bits(bits(pmu.eax, 24, 8), 31);
}

static void read_intel(struct cpu *cpu, const struct reader *reader)
{
	struct cpuid version = leaf(reader, 1, 0), extended = leaf(reader, 7, 0);
	uint32_t depths = bits(leaf(reader, 0x1c, 0).eax, 0, 8);
	bool debug_store = bits(version.edx, 21, 1) && bits(version.ecx, 2, 1);

	cpu->hybrid = bits(extended.edx, 15, 1);
	read_intel_counters(cpu, reader);
	if (!cpu->core.slots || cpu->design->bit == OTHER_INTEL)
		return;
	if (debug_store)
		cpu->core.precise_slots = cpu->core.slots & design_precise_slots(cpu->design);
	if (!(cpu->design->bit & (GLC_ON | GRT_ON)))
		cpu->core.branch_depth = cpu->design->branch_depth;
	else if (bits(extended.edx, 19, 1) && depths)
		cpu->core.branch_depth = 8 * (32 - __builtin_clz(depths));
	if (cpu->core.branch_depth)
		cpu->core.features |= PMUSCOPE_FEATURE_BRANCH_KERNEL;
}

static void read_amd(struct cpu *cpu, const struct reader *reader)
{
	struct cpuid extended = leaf(reader, 0x80000001, 0), pmu = leaf(reader, 0x80000022, 0);

	if (!bits(extended.ecx, 23, 1))
		return;
	cpu->core.slots = first_bits(bits(pmu.eax, 0, 1) ? bits(pmu.ebx, 0, 4) : 6, 16);
	// Zen 1 lists the capabilities of an IBS that it has switched off.
	if (bits(extended.ecx, 10, 1) && bits(leaf(reader, 0x8000001b, 0).eax, 2, 1)) {
		cpu->core.slots |= IBS_SLOT;
		cpu->core.precise_slots = IBS_SLOT;
	}
	if (bits(pmu.eax, 1, 1))
		cpu->core.branch_depth = bits(pmu.ebx, 4, 6);
	if (cpu->core.branch_depth && bits(pmu.eax, 2, 1))
		cpu->core.features |= PMUSCOPE_FEATURE_BRANCH_KERNEL;
}

void cpu_describe(struct cpu *cpu)
{
	static const char *const vendors[] = { "Unknown", "Intel", "AMD" };

	if (cpu->part->name)
		snprintf(cpu->name, sizeof(cpu->name), "%s", cpu->part->name);
	else
		snprintf(cpu->name, sizeof(cpu->name), "%s family %#x model %#x",
			 vendors[cpu->vendor], cpu->family, cpu->model);
	if (cpu->vendor == VENDOR_OTHER)
		cpu->no_pmu = "the CPU is neither Intel's nor AMD's";
	else if (!cpu->core.slots && cpu->hypervisor)
		cpu->no_pmu = "this virtual machine has no performance counters";
	else if (!cpu->core.slots)
		cpu->no_pmu = "the CPU reports no usable performance counters";
	if (cpu->design->bit & (OTHER_INTEL | OTHER_AMD))
		cpu->limited = cpu->part->name ? "pmuscope has no event table for this design"
					       : "pmuscope does not know this model";
}

const struct design *cpu_design(const struct cpu *cpu, uint32_t kind)
{
	uint32_t generation = bits(kind, 0, 24);

	if (kind >> 24 != KIND_E_CORE || !(cpu->part->design & P_CORES))
		return design_find(cpu->part->design);
	// Their bits are in the order of their generations.
	return design_find(generation <= 3 ? TNT << generation : OTHER_INTEL);
}

const char *cpu_kind_letter(uint32_t kind)
{
	return kind >> 24 == KIND_P_CORE ? "P" : kind >> 24 == KIND_E_CORE ? "E" : "";
}

void cpu_identify(struct cpu *cpu, cpuid_reader *read, void *context)
{
	const struct reader reader = { read, context };

	memset(cpu, 0, sizeof(*cpu));
	read_signature(cpu, &reader);
	cpu->part = part_find(cpu->vendor, cpu->family, cpu->model, cpu->stepping);
	if (cpu->vendor == VENDOR_INTEL)
		cpu->core.kind = leaf(&reader, 0x1a, 0).eax;
	cpu->design = cpu_design(cpu, cpu->core.kind);
	if (cpu->vendor == VENDOR_INTEL)
		read_intel(cpu, &reader);
	else if (cpu->vendor == VENDOR_AMD)
		read_amd(cpu, &reader);
	if (bits(leaf(&reader, 6, 0).ecx, 0, 1))
		cpu->core.features |= PMUSCOPE_FEATURE_APERF;
	cpu_describe(cpu);
}

static struct cpuid read_native(void *context, uint32_t number, uint32_t subleaf)
{
	struct cpuid result;

	__cpuid_count(number, subleaf, result.eax, result.ebx, result.ecx, result.edx);
	return result;
}

void cpu_identify_current(struct cpu *cpu)
{
	cpu_identify(cpu, read_native, NULL);
	if (file_number("/sys/devices/system/cpu/smt/active", 0))
		cpu->core.features |= PMUSCOPE_FEATURE_SMT;
}

int cpu_identify_number(struct cpu *cpu, int number)
{
	struct cpuset allowed = { 0 }, only = { 0 };

	cpuset_add(&only, number);
	if (sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed) ||
	    sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only))
		return -1;
	cpu_identify_current(cpu);
	return sched_setaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
}

static void add_cpu(struct machine *machine, int number)
{
	struct cpu cpu;
	size_t i = 0;

	if (cpu_identify_number(&cpu, number))
		return;
	while (i < machine->kind_count && machine->kinds[i].core.kind != cpu.core.kind)
		i++;
	if (i == ARRAY_SIZE(machine->kinds))
		return;
	if (i == machine->kind_count)
		machine->kinds[machine->kind_count++] = cpu;
	cpuset_add(&machine->kinds[i].core.cpus, number);
}

void machine_set_name(struct machine *machine)
{
	char *end = stpcpy(machine->name, machine->kinds[0].name);

	if (machine->kind_count == 1 || machine->kinds[0].limited)
		return;
	for (size_t i = 0; i < machine->kind_count; i++)
		end = stpcpy(stpcpy(end, i ? " + " : " ("), machine->kinds[i].design->name);
	stpcpy(end, ")");
}

void machine_identify(struct machine *machine)
{
	struct cpuset online = { 0 };
	struct error ignored;
	struct cpu current;

	memset(machine, 0, sizeof(*machine));
	cpu_identify_current(&current);
	// Without sysfs the kinds are still worth naming.
	cpuset_read(&online, "/sys/devices/system/cpu/online", &ignored);
	if (current.hybrid) {
		cpuset_for_each(number, &online)
			add_cpu(machine, number);
	}
	if (!machine->kind_count) {
		current.core.cpus = online;
		machine->kinds[machine->kind_count++] = current;
	}
	machine_set_name(machine);
}
