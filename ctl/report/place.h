// SPDX-License-Identifier: GPL-2.0-only
// Places in code, as every JSON output gives them.
#pragma once

#include "base/json.h"
#include "symbols/symbols.h"

// "main.cpp:31" or null.
json_t *place_line_json(struct source_line line);
// Sets "object", and "address" as objdump would show it.
void place_add_address(json_t *entry, struct symbols *symbols, uint32_t location);
