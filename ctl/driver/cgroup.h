// SPDX-License-Identifier: GPL-2.0-only
// Finds a cgroup by whatever people know it as.
#pragma once

#include "base/error.h"

// Takes its path, as in the file system or in /proc/PID/cgroup, or a part of its name that no other
// has, such as a service or a container's ID. Returns a descriptor above 2, or -1.
int cgroup_open(const char *name, struct error *error);
