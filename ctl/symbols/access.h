// SPDX-License-Identifier: GPL-2.0-only
// Names data: by its address where that is fixed, or by the instruction that reaches it.
#pragma once

#include "symbols/flow.h"
#include "symbols/globals.h"
#include "symbols/locals.h"

// All zeros but for the symbols is a new one.
struct data_names {
	struct symbols *symbols;

	// The rest is private.
	VEC(struct globals) globals; // by object
	struct flow flow;	     // of the function that was last asked about
	struct locals locals;
	uint32_t function; // plus one
};

void data_names_free(struct data_names *names);
// Each gives NULL if it cannot tell, and the caller frees the name.
// What the instruction reads or writes: "order.price" after a struct, or "table[]" after a
// variable.
char *data_name_of_access(struct data_names *names, uint32_t location);
// The variable at an offset, reckoned as if all of the object were mapped like its text:
// "counters[1].hits". `user` is the location of code that uses it.
char *data_name_at(struct data_names *names, uint32_t object, uint64_t offset, uint32_t user);
