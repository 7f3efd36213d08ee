// SPDX-License-Identifier: GPL-2.0-only
// Sets of CPU numbers, and their `0-3,8` form.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define CPUSET_SIZE 8192
#define CPUSET_ONLINE "/sys/devices/system/cpu/online"
#define CPUSET_PRESENT "/sys/devices/system/cpu/present"

struct cpuset {
	uint64_t words[CPUSET_SIZE / 64];
};

static inline bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < CPUSET_SIZE && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void cpuset_add(struct cpuset *set, int cpu)
{
	set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

// The first member from `cpu` upwards, or -1.
int cpuset_next(const struct cpuset *set, int cpu);
int cpuset_count(const struct cpuset *set);
int cpuset_parse(struct cpuset *set, const char *text, struct error *error);
// Reads a list that the kernel publishes, such as CPUSET_ONLINE.
int cpuset_read(struct cpuset *set, const char *path, struct error *error);
// The caller frees the text.
char *cpuset_format(const struct cpuset *set);

// NOLINTBEGIN(bugprone-macro-parentheses): `cpu` is a declarator
#define cpuset_for_each(cpu, set) \
	for (int cpu = cpuset_next(set, 0); cpu >= 0; cpu = cpuset_next(set, cpu + 1))
// NOLINTEND(bugprone-macro-parentheses)
