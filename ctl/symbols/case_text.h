// SPDX-License-Identifier: GPL-2.0-only
// The source text of the place that a switch or a computed goto leads to.
#pragma once

#include "symbols/source_text.h"

// The label and the first statement, as "case OP_ADD: sum += *pc++;", or NULL without the source.
// It is untrusted, and the caller frees it.
char *case_text(struct source_text *text, uint32_t location);
