// SPDX-License-Identifier: GPL-2.0-only
// Metrics as JSON, the same in every command.
#pragma once

#include "base/json.h"
#include "pmu/metrics.h"

// An object with the verdict and the cores' metrics, or with the uncore's. Each is a number or
// null, and "unavailable" lists the reasons for the nulls.
json_t *metrics_to_json(const struct metrics *metrics, bool uncore);
