// SPDX-License-Identifier: GPL-2.0-only
// A loop's account as JSON.
#pragma once

#include "analysis/annotation.h"
#include "base/json.h"

// null if the loop has none.
json_t *account_json(const struct annotation *annotation, const struct annotated_loop *loop);
