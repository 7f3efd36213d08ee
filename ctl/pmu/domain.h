// SPDX-License-Identifier: GPL-2.0-only
// The sockets and CCXs that uncore metrics describe.
#pragma once

#include "pmu/metrics.h"

struct domain {
	char name[32]; // "socket 0", "CCX 3"
	long id;
	bool is_ccx;
	struct cpuset cpus;
};

typedef VEC(struct domain) domain_list;

// The sockets that hold any of `cpus`, each followed by its CCXs if it has several. A domain's
// figures are the metrics of an interval to which its CPUs were added. Free with vec_free().
void domains_find(domain_list *domains, const struct plan *plan, const struct cpuset *cpus);
// Whether the metric is an uncore one that describes this domain.
bool domain_has(const struct domain *domain, enum metric metric);
