// SPDX-License-Identifier: GPL-2.0-only
// The sentences that open a report.
#pragma once

#include "analysis/findings.h"

// The caller frees the text.
char *summary_text(const struct findings *findings, const struct source *source);
