// SPDX-License-Identifier: GPL-2.0-only
// A recording counts as this machine's if it names the same vendor, family and model.
#include "analysis/venue.h"

#include <sched.h>

#include "pmu/design.h"

// perf writes "GenuineIntel,6,85,4", and has written "GenuineIntel-6-55-4".
static bool read_signature(struct cpu *cpu, const struct origin *origin)
{
	const char *numbers = origin->cpuid ? strpbrk(origin->cpuid, ",-") : NULL;
	char *end;

	if (!numbers)
		return false;
	cpu->vendor = origin_is_amd(origin) ? VENDOR_AMD : VENDOR_INTEL;
	cpu->family = strtoul(numbers + 1, &end, 10);
	cpu->model = *end ? strtoul(end + 1, NULL, *end == '-' ? 16 : 10) : 0;
	return true;
}

static const struct cpu *busiest_kind(const struct machine *machine, const uint64_t *samples,
				      size_t cpu_count)
{
	const struct cpu *best = NULL;
	double most = -1;

	for (const struct cpu *kind = machine->kinds; kind < machine->kinds + machine->kind_count;
	     kind++) {
		double count = kind->design->bit == kind->part->design ? 0.5 : 0;

		cpuset_for_each(cpu, &kind->core.cpus)
			count += (size_t)cpu < cpu_count ? (double)samples[cpu] : 0;
		if (count > most) {
			most = count;
			best = kind;
		}
	}
	return best;
}

void venue_find(struct venue *venue, const struct origin *origin, const uint64_t *samples,
		size_t cpu_count)
{
	struct machine *machine = allocate(1, sizeof(*machine));
	const struct cpu *here;
	struct cpu recorded;

	*venue = (struct venue){ .kind = "" };
	machine_identify(machine);
	here = busiest_kind(machine, samples, cpu_count) ?: machine->kinds;
	if (!origin->live && !read_signature(&recorded, origin)) {
		venue->problem = "the recording does not name its CPU";
	} else if (!origin->live &&
		   (recorded.vendor != here->vendor || recorded.family != here->family ||
		    recorded.model != here->model)) {
		const struct part *part =
			part_find(recorded.vendor, recorded.family, recorded.model, 0);

		venue->design = part->design;
		venue->server = part->server;
		venue->problem = "the recording is from another kind of CPU";
	} else {
		venue->design = here->design->bit;
		venue->server = here->part->server;
		venue->cpus = here->core.cpus;
		// Without sysfs, the CPUs are unknown; but then any will do, if all are alike.
		if (here->hybrid)
			venue->kind = cpu_kind_letter(here->core.kind);
		else
			memset(&venue->cpus, 0xff, sizeof(venue->cpus));
	}
	free(machine);
}

static bool move_to(const struct venue *venue, int cpu)
{
	struct cpuset only = { 0 };

	if (!cpuset_has(&venue->cpus, cpu))
		return false;
	cpuset_add(&only, cpu);
	return !sched_setaffinity(0, sizeof(only), (cpu_set_t *)&only);
}

bool venue_enter(const struct venue *venue, struct cpuset *before)
{
	*before = (struct cpuset){ 0 };
	if (sched_getaffinity(0, sizeof(*before), (cpu_set_t *)before))
		return false;
	if (move_to(venue, sched_getcpu()))
		return true;
	cpuset_for_each(allowed, before) {
		if (move_to(venue, allowed))
			return true;
	}
	return false;
}

void venue_leave(const struct cpuset *before)
{
	sched_setaffinity(0, sizeof(*before), (const cpu_set_t *)before);
}
