// SPDX-License-Identifier: GPL-2.0-only
// What `list` lends to completion.
#pragma once

#include "pmu/catalog.h"

// The events that `pmuscope list` shows here.
void list_own_events(catalog *events);
