// SPDX-License-Identifier: GPL-2.0-only
// Groups CPUs into sockets and CCXs as sysfs describes them.
#include "pmu/domain.h"

#include <stdio.h>

#include "base/file.h"
#include "pmu/layout.h"

// -1 for a CPU that is offline.
static long read_id(int cpu, const char *file)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/%s", cpu, file);
	return file_number(path, -1);
}

static void group(domain_list *domains, const struct cpuset *cpus, bool by_ccx)
{
	VEC(long) ids = { 0 };

	cpuset_for_each(cpu, cpus) {
		long id = read_id(cpu, by_ccx ? "cache/index3/id" : "topology/physical_package_id");
		size_t i = 0;

		if (id < 0)
			continue;
		while (i < ids.count && ids.at[i] != id)
			i++;
		if (i == ids.count) {
			struct domain domain = { .id = id, .is_ccx = by_ccx };

			snprintf(domain.name, sizeof(domain.name), "%s %ld",
				 by_ccx ? "CCX" : "socket", id);
			vec_push(&ids, id);
			vec_push(domains, domain);
		}
		cpuset_add(&domains->at[i].cpus, cpu);
	}
	vec_free(&ids);
}

void domains_find(domain_list *domains, const struct plan *plan, const struct cpuset *cpus)
{
	domain_list sockets = { 0 };

	group(&sockets, cpus, false);
	vec_for_each(socket, &sockets) {
		domain_list ccxs = { 0 };

		vec_push(domains, *socket);
		if (plan->layout->hardware.uncore[PMUSCOPE_UNIT_L3])
			group(&ccxs, &socket->cpus, true);
		for (size_t i = 0; ccxs.count > 1 && i < ccxs.count; i++)
			vec_push(domains, ccxs.at[i]);
		vec_free(&ccxs);
	}
	vec_free(&sockets);
}

bool domain_has(const struct domain *domain, enum metric metric)
{
	return metric >= METRIC_FIRST_UNCORE && (!domain->is_ccx || metric <= METRIC_LLC_MISS_RATE);
}
