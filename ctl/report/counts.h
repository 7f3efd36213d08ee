// SPDX-License-Identifier: GPL-2.0-only
// What `stat` prints.
#pragma once

#include "analysis/counts.h"
#include "base/json.h"

void counts_print(FILE *out, const struct counts *counts);
json_t *counts_to_json(const struct counts *counts);
