// SPDX-License-Identifier: GPL-2.0-only
// Branch records as they were recorded, a sample at a time, oldest first.
#pragma once

#include <stdio.h>

#include "symbols/symbols.h"

// Set the first three fields, and leave the rest 0.
struct trace {
	FILE *out;
	struct symbols *symbols;
	bool json; // one object a line
	VEC(struct trace_label {
		char *text;
		size_t length;
	})
	labels; // by location
	VEC(char) pending;
};

void trace_sample(struct trace *trace, const struct sample *sample);
void trace_free(struct trace *trace);
