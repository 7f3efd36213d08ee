// SPDX-License-Identifier: GPL-2.0-only
// An annotated function as text and as JSON.
#pragma once

#include "analysis/annotation.h"
#include "base/json.h"
#include "report/page.h"
#include "symbols/source_text.h"

// The findings, then source and assembly. Without `whole`, code that never ran is folded away.
void annotation_print(const struct page *page, const struct annotation *annotation,
		      struct source_text *source, bool whole);
// What the columns rest on, and what could not be measured: once, after all functions.
void annotation_print_basis(const struct page *page, const struct code *code);
json_t *annotation_json(const struct annotation *annotation, struct source_text *source);
