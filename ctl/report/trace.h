// SPDX-License-Identifier: GPL-2.0-only
// Branch records as they were recorded, a sample at a time, oldest first.
#pragma once

#include <stdio.h>

#include "symbols/symbols.h"

struct trace_label {
	size_t start, length; // in the trace's texts
};

// Set the first three fields, and leave the rest 0.
struct trace {
	FILE *out;
	struct symbols *symbols;
	bool json;			// one object a line
	VEC(struct trace_label) labels; // by location
	VEC(char) texts;
	const char *command; // of the last sample
	char *shown_command;
	VEC(char) pending;
};

void trace_sample(struct trace *trace, const struct sample *sample);
// Writes what is pending, and frees the trace.
void trace_finish(struct trace *trace);
