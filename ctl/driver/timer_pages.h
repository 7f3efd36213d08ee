// SPDX-License-Identifier: GPL-2.0-only
// With the timer there is no module to keep each CPU's page, so we keep them from its records.
#pragma once

#include <pmuscope/ring.h>

#include "base/cpuset.h"
#include "profile/source.h"

struct timer_pages;

// `cpus` must outlive the result.
struct timer_pages *timer_pages_new(const struct cpuset *cpus);
void timer_pages_free(struct timer_pages *pages);
struct pmuscope_page *timer_page(const struct timer_pages *pages, int cpu);
// Whether CPUs have come or gone since the last call.
bool timer_pages_cpus_changed(struct timer_pages *pages);
// Adds up the records, and publishes the sums as those of `time_ns`.
void timer_pages_publish(struct timer_pages *pages, struct record_run run, uint64_t time_ns);
