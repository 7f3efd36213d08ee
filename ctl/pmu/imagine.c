// SPDX-License-Identifier: GPL-2.0-only
// Describes a typical machine of a known product, from the tables alone.
#include <ctype.h>
#include <string.h>

#include "pmu/design.h"

static const char *skip_punctuation(const char *text)
{
	while (*text && !isalnum((unsigned char)*text))
		text++;
	return text;
}

static bool same_name(const char *a, const char *b)
{
	for (;; a++, b++) {
		a = skip_punctuation(a);
		b = skip_punctuation(b);
		if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return !*a && !*b;
	}
}

void cpu_imagine_counters(struct cpu *cpu)
{
	const struct design *design = cpu->design;

	cpu->absent_events = 0;
	cpu->core.slots = design->slots;
	cpu->core.precise_slots = design->slots & design_precise_slots(design);
	cpu->core.branch_depth = design->branch_depth;
	cpu->core.features = PMUSCOPE_FEATURE_APERF |
			     (design->branch_depth ? PMUSCOPE_FEATURE_BRANCH_KERNEL : 0) |
			     (design->bit & HSW_TO_SKL ? PMUSCOPE_FEATURE_ANY_THREAD : 0);
}

static void add_kind(struct machine *machine, const struct part *part, uint32_t kind)
{
	struct cpu *cpu = &machine->kinds[machine->kind_count];

	*cpu = (struct cpu){ part->vendor,
			     part->family,
			     part->first_model,
			     part->first_stepping,
			     .hybrid = part->e_cores,
			     .part = part,
			     .core.kind = kind };
	cpu->design = cpu_design(cpu, kind);
	cpu_imagine_counters(cpu);
	cpu_describe(cpu);
	cpuset_add(&cpu->core.cpus, (int)machine->kind_count++);
}

static int refuse(const char *name, struct error *error)
{
	const struct part *part;

	error_set(error, "'%.40s' is not a CPU that has tables; these are:", name);
	for (size_t i = 0; (part = part_at(i)); i++) {
		size_t first = 0;

		while (strcmp(part_at(first)->name, part->name) != 0)
			first++;
		if (first == i && part->design != OTHER_INTEL)
			error_set(error, "%s%s %s", error->text, i ? "," : "", part->name);
	}
	return -1;
}

int machine_imagine(struct machine *machine, const char *name, struct error *error)
{
	const struct part *part;
	uint32_t generation;
	size_t i = 0;

	while ((part = part_at(i++)) && !same_name(part->name, name))
		;
	if (!part)
		return refuse(name, error);
	memset(machine, 0, sizeof(*machine));
	if (part->e_cores) {
		generation = __builtin_ctz(part->e_cores / TNT);
		add_kind(machine, part, KIND_P_CORE << 24 | generation);
		add_kind(machine, part, KIND_E_CORE << 24 | generation);
	} else {
		add_kind(machine, part, 0);
	}
	machine_set_name(machine);
	return 0;
}
