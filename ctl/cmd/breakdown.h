// SPDX-License-Identifier: GPL-2.0-only
// What `report` and `export` share: the options that group samples, and the tallying.
#pragma once

#include "analysis/hotspots.h"
#include "cmd/input.h"

struct breakdown_options {
	unsigned int by;
	uint64_t slice_ns;
	bool inlined;
	pattern_list functions;
};

// --by, --slice, --inline and --function.
extern const struct option_spec breakdown_option_specs[];

// Empty tallies, grouped as the options say, or else by `usual`.
struct hotspots breakdown_hotspots(const struct breakdown_options *options, unsigned int usual);
// As input_next(), and tallies the sample: by its whole stack if `stacks` and there are any.
int breakdown_next(struct input *input, struct hotspots *hotspots, bool stacks,
		   struct sample *sample, struct error *error);
