// SPDX-License-Identifier: GPL-2.0-only
// The long tail of vendors' event names, from libpfm4.
#pragma once

#include "pmu/event.h"

typedef void event_visitor(void *context, const char *name, const char *help);

// `name` is in lower case, with a dot before each umask.
bool libpfm_find(const struct core_pmu *pmu, const char *name, struct event *event);
void libpfm_visit(const struct core_pmu *pmu, event_visitor *visit, void *context);
