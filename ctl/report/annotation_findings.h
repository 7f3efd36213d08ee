// SPDX-License-Identifier: GPL-2.0-only
// What stands above a function's listing: its hot lines and loops, and the loads that cost the
// most.
#pragma once

#include "report/annotation.h"

void annotation_print_findings(const struct page *page, const struct annotation *annotation,
			       struct source_text *source);
